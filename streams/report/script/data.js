// The report's data. A record is an incident or a campaign; its people are places in `data.people`.

const data = JSON.parse(byId("data").textContent);
const records = data.rows.map(
  ([ids, kind, level, score, ts, count, sessions, latest, community, categories, target, aggressors, defenders,
    others], rank) => ({
    id: ids[0], ids, kind, level, score, ts, count, sessions, categories, target, aggressors, defenders, others, rank,
    session: latest ?? sessions[0],
    community: data.communities[community],
  }),
);
const communityOf = (name) => data.communities.find((each) => each.table === name);
const commentsOf = ({ count, kind }) => counted(count, kind === "campaign" ? "hostile comment" : "comment");
const categoryName = (category) => category.replace("_", "-");

function kindsOf(some) {
  const campaigns = some.filter((record) => record.kind === "campaign").length, incidents = some.length - campaigns;
  const kinds = [incidents && counted(incidents, "incident"), campaigns && counted(campaigns, "campaign")];
  return kinds.filter(Boolean).join(" and ");
}

function once(make) {
  let made;
  return () => (made ??= make());
}

const unpacked = new Map();
function unpack(id) {
  if (!unpacked.has(id)) {
    const bytes = Uint8Array.from(atob(byId(id).content.textContent), (c) => c.charCodeAt(0));
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
    unpacked.set(id, new Response(stream).json());
  }
  return unpacked.get(id);
}

async function threadOf({ rank }) {
  return (await unpack(`part-${Math.floor(rank / data.inAPart)}`))[rank % data.inAPart];
}
