# From the repository's root: docker build -f deploy/Dockerfile -t blindpanel .
# Debian's SQLite has the write-ahead log bug (docs/deploying.md), so give a paid study PostgreSQL, as compose.yaml does.
ARG BASE=python:3.11-slim-trixie

FROM ${BASE} AS build
# Set to [hf] for hf/ judges, which adds torch and some gigabytes.
ARG EXTRAS=""
WORKDIR /src
COPY pyproject.toml README.md ./
COPY annotation annotation
COPY judges judges
COPY fixtures fixtures
RUN python -m venv /opt/blindpanel && /opt/blindpanel/bin/pip install --no-cache-dir ".${EXTRAS}"

FROM ${BASE}
RUN useradd --uid 10001 --user-group --home-dir /data --no-create-home blindpanel \
    && install -d -m 700 -o blindpanel -g blindpanel /data
COPY --from=build /opt/blindpanel /opt/blindpanel
COPY --chmod=755 manage.py deploy/healthy.py /opt/blindpanel/
ENV PATH=/opt/blindpanel/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    BLINDPANEL_HOME=/data \
    BLINDPANEL_LOG_FORMAT=json \
    HF_HOME=/data/models
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s CMD ["/opt/blindpanel/healthy.py", "web"]
CMD ["blindpanel", "serve", "--host", "0.0.0.0"]
