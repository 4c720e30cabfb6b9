# From the repository's root:
#   docker build -f deploy/Dockerfile -t ucd:cpu .
#   docker build -f deploy/Dockerfile -t ucd:cuda --build-arg TORCH=cu130 .
# torch's CUDA wheels carry their own libraries, so both images share one base.
FROM python:3.11-slim AS build
ARG TORCH=cpu
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE NOTICE ./
COPY streams streams
COPY ucd_core ucd_core
RUN pip install --no-cache-dir uv==0.14.0 \
 && uv venv /opt/ucd \
 && uv pip install --python /opt/ucd --no-cache --compile-bytecode --torch-backend "$TORCH" \
      -c constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home ucd && install -d -o ucd /data
COPY --from=build /opt/ucd /opt/ucd
ENV PATH=/opt/ucd/bin:$PATH UCD_DATA_DIR=/data
USER 10001
VOLUME /data
ENTRYPOINT ["ucd"]
CMD ["worker"]
