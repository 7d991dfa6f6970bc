# The plugin loads only in the Nakama that its builder was made for, so one version names both images.
# tools/nakama/go.mod pins the same one for `make run`.
ARG NAKAMA_VERSION=3.40.0

FROM heroiclabs/nakama-pluginbuilder:${NAKAMA_VERSION} AS builder
WORKDIR /backend
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -buildmode=plugin -o /backend/douki.so .

# `docker build --target plugin --output . .` writes a douki.so for the official image.
FROM scratch AS plugin
COPY --from=builder /backend/douki.so /

FROM heroiclabs/nakama:${NAKAMA_VERSION}
COPY --from=builder /backend/douki.so /nakama/data/modules/
COPY local.yml /nakama/data/
EXPOSE 7352/udp 7355/udp
