# docker compose -f deploy/compose.yaml -f deploy/compose.cuda.yaml up -d
services:
  corefeed:
    image: corefeed:0.2.0-cuda
    build:
      target: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
