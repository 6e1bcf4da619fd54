# See docs/deployment.md.
services:
  emberwatch:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    environment:
      TZ: ${TZ:-UTC}
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, python, -c, "import httpx, json; httpx.get(json.load(open('/data/running.json'))['url'] + '/healthz', verify=False).raise_for_status()"]
      start_period: 30s

volumes:
  data:
