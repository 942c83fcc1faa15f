package dev.tidemark.format.snapshot;

import dev.tidemark.Internal;

import java.util.Map;
import java.util.Optional;

/**
 * Who made a commit: the Trino user and query, or the name of a load. A snapshot keeps them in its properties, which Paimon ignores.
 */
@Internal
public record Authorship(String author, Optional<String> queryId)
{
    private static final String AUTHOR = "tidemark.author";
    private static final String QUERY_ID = "tidemark.query-id";

    /**
     * Paimon's commit user stands in where no author is recorded.
     */
    public static Authorship of(Snapshot snapshot)
    {
        return in(snapshot.properties()).orElseGet(() -> new Authorship(snapshot.commitUser(), Optional.empty()));
    }

    public static Optional<Authorship> in(Map<String, String> properties)
    {
        return Optional.ofNullable(properties.get(AUTHOR)).map(author -> new Authorship(author, Optional.ofNullable(properties.get(QUERY_ID))));
    }

    public Map<String, String> toProperties()
    {
        return queryId.map(id -> Map.of(AUTHOR, author, QUERY_ID, id)).orElseGet(() -> Map.of(AUTHOR, author));
    }
}
