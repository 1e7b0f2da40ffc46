# From the repository's root: docker build -f deploy/Dockerfile -t spirule .
FROM rust:1.95-bookworm AS build
COPY . /src
RUN cargo install --locked --path /src --root /out

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* && install -d -o nobody /data
COPY --from=build /out/bin/spirule /usr/local/bin/
USER nobody
ENV SPIRULE_LISTEN=0.0.0.0:8080 SPIRULE_DB=/data/catalog.db
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["spirule"]
CMD ["serve", "--tokens", "/data/tokens"]
