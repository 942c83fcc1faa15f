# The context is the project's root, after: bin/mvn package -Prelease -DskipTests
FROM trinodb/trino:483 AS archive
USER root
ADD distribution/target/tidemark-*.tar.gz /unpacked/
RUN mv /unpacked/tidemark-* /opt/tidemark

FROM trinodb/trino:483
COPY --from=archive /opt/tidemark /opt/tidemark
COPY --from=archive /opt/tidemark/plugins/paimon /usr/lib/trino/plugin/paimon
ENV PATH=/opt/tidemark/bin:$PATH
