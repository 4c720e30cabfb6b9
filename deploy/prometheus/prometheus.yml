global:
  scrape_interval: 15s
rule_files: [rules.yml]
scrape_configs:
  - job_name: ucd
    dns_sd_configs:
      - { names: [workers], type: A, port: 9464 }
