package dev.tidemark.format.snapshot;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.tidemark.Internal;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Who made a commit: the Trino user and query, or the name of a load. A snapshot keeps them in its properties, which Paimon does not interpret.
 * <p>
 * Some of Paimon's commits copy the properties of an earlier snapshot, as {@code rollback_to_as_latest} does. So the properties also say which
 * commit user they are about, and count only in the snapshots of that user.
 */
@Internal
public record Authorship(String author, Optional<String> queryId)
{
    private static final String AUTHOR = "tidemark.author";
    private static final String QUERY_ID = "tidemark.query-id";
    private static final String COMMIT_USER = "tidemark.commit-user";

    /**
     * Paimon's commit user stands in where no author is recorded.
     */
    public static Authorship of(Snapshot snapshot)
    {
        return in(snapshot.properties())
                .filter(_ -> snapshot.commitUser().equals(snapshot.properties().get(COMMIT_USER)))
                .orElseGet(() -> new Authorship(snapshot.commitUser(), Optional.empty()));
    }

    /**
     * The properties to store in a snapshot of this commit user.
     */
    public static Map<String, String> bound(Map<String, String> properties, String commitUser)
    {
        return in(properties).isEmpty()
                ? properties
                : ImmutableMap.<String, String>builder().putAll(properties).put(COMMIT_USER, commitUser).buildKeepingLast();
    }

    public static Optional<Authorship> in(Map<String, String> properties)
    {
        return Optional.ofNullable(properties.get(AUTHOR)).map(author -> new Authorship(author, Optional.ofNullable(properties.get(QUERY_ID))));
    }

    /**
     * The same properties with another author, or with none.
     */
    public static Map<String, String> replace(Map<String, String> properties, Optional<Authorship> author)
    {
        return ImmutableMap.<String, String>builder()
                .putAll(Maps.filterKeys(properties, key -> !Set.of(AUTHOR, QUERY_ID).contains(key)))
                .putAll(author.map(Authorship::toProperties).orElse(Map.of()))
                .buildOrThrow();
    }

    public Map<String, String> toProperties()
    {
        return queryId.map(id -> Map.of(AUTHOR, author, QUERY_ID, id)).orElseGet(() -> Map.of(AUTHOR, author));
    }
}
