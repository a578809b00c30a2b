FROM node:26-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci --no-audit --no-fund && npm prune --omit=dev --ignore-scripts

FROM node:26-bookworm-slim
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN chmod +x /app/dist/cli/main.js && ln -s /app/dist/cli/main.js /usr/local/bin/downbeat && install -d -o node -g node /data
USER 1000:1000
WORKDIR /data
VOLUME /data
ENV DOWNBEAT_HOST=0.0.0.0 DOWNBEAT_DB=/data/downbeat.db
EXPOSE 8080
HEALTHCHECK --interval=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8080/health').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["downbeat"]
CMD ["serve"]
