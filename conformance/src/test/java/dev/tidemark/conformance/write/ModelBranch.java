package dev.tidemark.conformance.write;

import com.google.common.collect.Maps;
import dev.tidemark.format.Table;
import dev.tidemark.testing.Change;

import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The versions that one branch must keep, and how it relates to the main branch.
 */
final class ModelBranch
{
    final String name;
    final NavigableMap<Long, ModelDefinition> schemas = new TreeMap<>();
    final NavigableMap<Long, Commit> snapshots = new TreeMap<>();
    final NavigableMap<String, Commit> tags = new TreeMap<>();
    final Set<String> expiringTags = new HashSet<>();
    /**
     * The changelog that Paimon read for each commit of this branch when it was new.
     */
    final NavigableMap<Long, List<Change>> changelog = new TreeMap<>();
    /**
     * The tag of the main branch that keeps every file which the two share, if there is one.
     */
    Optional<String> baseTag = Optional.empty();
    boolean sharesFiles;
    /**
     * The last snapshot that brought back files which an earlier one had removed; 0 if there is none.
     */
    long revival;

    /**
     * Two are the same commit only if they are the same object, since a rollback makes ids come again.
     *
     * @param rows in the columns of its schema
     * @param content empty for a commit in the middle of a step, to which nothing returns
     * @param logged the rows that the changelog up to here folds to; empty once a commit has changed rows without one
     */
    record Commit(long id, long schemaId, List<List<Object>> rows, Optional<ModelTable> content, Optional<ModelTable> logged) {}

    ModelBranch(String name)
    {
        this.name = name;
    }

    boolean isMain()
    {
        return name.equals(Table.MAIN_BRANCH);
    }

    ModelDefinition definition()
    {
        return schemas.lastEntry().getValue();
    }

    ModelDefinition definitionOf(Commit commit)
    {
        return schemas.get(commit.schemaId());
    }

    Commit head()
    {
        return snapshots.lastEntry().getValue();
    }

    ModelTable content()
    {
        return snapshots.isEmpty() ? ModelTable.EMPTY : head().content().orElseThrow();
    }

    Stream<Commit> commits()
    {
        return Stream.concat(snapshots.values().stream(), tags.values().stream());
    }

    ModelBranch fork(String branch, String tag, long lastSchemaId)
    {
        ModelBranch fork = new ModelBranch(branch);
        Commit base = tags.get(tag);
        fork.schemas.putAll(schemas.headMap(lastSchemaId, true));
        fork.snapshots.put(base.id(), base);
        fork.tags.put(tag, base);
        fork.baseTag = Optional.of(tag);
        fork.sharesFiles = true;
        return fork;
    }

    void keepLatest(int count)
    {
        snapshots.headMap(head().id() - count, true).clear();
    }

    void rollBackTo(Commit target)
    {
        // The changelog of a snapshot that comes back from a tag may have expired
        changelog.tailMap(target.id(), !snapshots.containsKey(target.id())).clear();
        snapshots.tailMap(target.id(), false).clear();
        snapshots.put(target.id(), target);
        tags.values().removeIf(tag -> tag.id() > target.id());
        revival = Math.min(revival, target.id());
    }

    /**
     * Takes over all that another branch has from a snapshot id on.
     */
    void takeOver(ModelBranch source, long firstId)
    {
        snapshots.tailMap(firstId, true).clear();
        snapshots.putAll(source.snapshots.tailMap(firstId, true));
        tags.values().removeIf(tag -> tag.id() >= firstId);
        tags.putAll(Maps.filterValues(source.tags, tag -> tag.id() >= firstId));
        expiringTags.addAll(source.expiringTags);
        changelog.tailMap(firstId, true).clear();
        changelog.putAll(source.changelog.tailMap(firstId, true));
        schemas.clear();
        schemas.putAll(source.schemas);
        revival = Math.max(Math.min(revival, firstId), source.revival);
        source.baseTag = Optional.empty();
        source.sharesFiles = true;
    }

    @Override
    public String toString()
    {
        return name;
    }
}
