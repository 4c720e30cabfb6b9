"""A session's window of comments: what it holds, how events change it, and when it closes."""
