# From the repository's root: docker build -f deploy/Dockerfile -t sensestream:0.1.0 .
FROM python:3.11.13-slim-bookworm AS base
ENV PATH=/opt/venv/bin:$PATH

FROM base AS build
# A compiler, for dependencies that have no wheel for this processor.
RUN apt-get update && apt-get install --yes --no-install-recommends build-essential
COPY . /source
RUN python -m venv /opt/venv && pip install --no-cache-dir "/source[s3]"
ARG PIPELINE=en_core_web_sm
RUN python -m spacy download "$PIPELINE" --no-cache-dir

FROM base
COPY --from=build /opt/venv /opt/venv
RUN useradd --uid 10001 --user-group --create-home sensestream \
    && install -d -o 10001 -g 10001 -m 700 /data /backups /cache \
    && install -d -o 10001 -g 10001 -m 750 /models
USER 10001:10001
WORKDIR /home/sensestream
ARG PIPELINE=en_core_web_sm
ENV XDG_CACHE_HOME=/cache NUMBA_CACHE_DIR=/cache/numba SENSESTREAM_PIPELINE=$PIPELINE
# With METHOD=contextual the image holds the encoder, so that no worker has to fetch it.
ARG METHOD=grounded
ARG ENCODER=
# Shows that the image works, and compiles the kernels so that no worker starts by doing that.
RUN sensestream learn /opt/venv/lib/python3.11/site-packages/sensestream/sample --dir /tmp/warm \
    --method "$METHOD" ${ENCODER:+--encoder "$ENCODER"} \
    && sensestream tag "He plays bass." --dir /tmp/warm \
    && rm -r /tmp/warm
ENV SENSESTREAM_DIR=/data SENSESTREAM_MODELS=/models
ENTRYPOINT ["sensestream"]
CMD ["--help"]
