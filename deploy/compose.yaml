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
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/healthz')"]
      start_period: 30s

volumes:
  data:
