package dev.tidemark.conformance.write;

import dev.tidemark.conformance.write.ModelDefinition.Column;
import dev.tidemark.testing.Change;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * What Paimon and Tidemark can both do to one branch of a table.
 */
interface Player
{
    void write(List<Change> changes)
            throws Exception;

    /**
     * Replaces all rows.
     */
    void overwrite(List<Change> changes)
            throws Exception;

    void compact(boolean fully)
            throws Exception;

    void rescale(int buckets)
            throws Exception;

    /**
     * Gives the table a new definition, and these rows.
     */
    void replace(ModelDefinition definition, List<Change> changes)
            throws Exception;

    void addColumn(Column column)
            throws Exception;

    void dropColumn(String name)
            throws Exception;

    void renameColumn(String name, String newName)
            throws Exception;

    void retypeColumn(Column column)
            throws Exception;

    void setOption(String key, String value)
            throws Exception;

    void tag(String name, long snapshotId, Optional<Duration> retain);

    void deleteTag(String name);

    void createBranch(String name, Optional<String> fromTag);

    void fastForwardTo(String source);

    void dropBranch(String name);

    void rollBackToSnapshot(long id);

    void rollBackToTag(String name);

    /**
     * Leaves {@code snapshot.num-retained.min} snapshots.
     */
    void expireSnapshots();

    /**
     * Does the same, and leaves the changelog of {@code changelog.num-retained.min} commits.
     */
    void expireChangelog();

    /**
     * Does the expiry of tags as it would be in a week.
     */
    void expireTags();

    void removeOrphans()
            throws Exception;

    List<List<Object>> readLatest();

    List<List<Object>> readSnapshot(long id);

    List<List<Object>> readTag(String name);
}
