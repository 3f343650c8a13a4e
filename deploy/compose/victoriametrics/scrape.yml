global:
  scrape_interval: 30s

# History arrives by remote write. What holds now, such as steps, is scraped.
scrape_configs:
  - job_name: benchtail
    static_configs:
      - targets: ["benchtail:9877"]
