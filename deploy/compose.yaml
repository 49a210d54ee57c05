# docker compose -f deploy/compose.yaml up -d
# docker compose -f deploy/compose.yaml exec corefeed corefeed feeds add URL
# docker compose -f deploy/compose.yaml exec corefeed corefeed tokens show
name: corefeed

services:
  corefeed:
    image: corefeed:0.2.0-cpu
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: cpu
    ports:
      - "127.0.0.1:8765:8765"
    volumes:
      - index:/data
    init: true # reaps Ray's processes
    shm_size: 1gb # Ray's object store
    stop_grace_period: 60s
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  index:
