# Build from the repository's root:
#   docker build -f deploy/Dockerfile --target cpu -t corefeed:0.2.0-cpu .
#   docker build -f deploy/Dockerfile --target cuda -t corefeed:0.2.0-cuda .

FROM python:3.11-slim-bookworm AS builder
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/corefeed/bin:$PATH
RUN python -m venv /opt/corefeed
WORKDIR /source
COPY . .

# ray[default] holds the agents that KubeRay's probes ask.
FROM builder AS cpu-packages
RUN pip install -c constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch \
    && pip install -c constraints.txt . 'ray[default]'

# PyPI's torch brings its own CUDA libraries; the host needs only the driver and the NVIDIA container toolkit.
FROM builder AS cuda-packages
RUN pip install -c constraints.txt . 'ray[default]'

FROM python:3.11-slim-bookworm AS runtime
# KubeRay's probes call wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home corefeed && install -d -o corefeed -g corefeed /data
ENV PATH=/opt/corefeed/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HF_HOME=/home/corefeed/hub \
    COREFEED_CACHE=/home/corefeed/cache \
    COREFEED_DB=/data/corefeed.duckdb
COPY deploy/fetch-model.sh /usr/local/bin/fetch-model
USER 10001
WORKDIR /data
EXPOSE 8765
HEALTHCHECK --interval=30s --timeout=10s --start-period=120s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8765/healthz', timeout=8)"]
ENTRYPOINT ["corefeed"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8765", "--hide-token"]

FROM runtime AS cuda
COPY --from=cuda-packages /opt/corefeed /opt/corefeed
RUN fetch-model
ENV HF_HUB_OFFLINE=1 NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM runtime AS cpu
COPY --from=cpu-packages /opt/corefeed /opt/corefeed
RUN fetch-model
ENV HF_HUB_OFFLINE=1
