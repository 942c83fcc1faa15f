package dev.tidemark.writer.commit;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TablePaths;
import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.writer.commit.SnapshotDraft.Header;

import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * Makes the snapshots of an erasure. The manifests of each say nothing about the rows of a file that it, or an earlier commit, has removed.
 */
@Internal
public record ErasingCommits(Table table, Clock clock)
{
    /**
     * Commits even if nothing changes.
     *
     * @param plan gives the changes that are right for exactly this snapshot, as the data of messages. It is asked again on each attempt.
     */
    public Snapshot commit(Authorship author, Function<TableFiles, List<CommitMessage>> plan)
    {
        return Attempts.of(table).run(base -> {
            List<CommitMessage> messages = plan.apply(base);
            TablePaths paths = table.paths(base.schema());
            return WithdrawnFiles.read(table).allow(base, messages.stream().flatMap(message -> message.committedPaths(paths)))
                    ? commit(draft(base, author.toProperties()), Delta.of(messages, CommitMessage::data))
                    : Optional.empty();
        });
    }

    /**
     * Exchanges files on top of one version, with no retry.
     *
     * @return empty if another snapshot came first
     */
    public Optional<Snapshot> tryCommit(Snapshot base, List<ManifestEntry> removed, List<ManifestEntry> added, Map<String, String> properties)
    {
        Delta delta = new Delta(removed.stream().map(ManifestEntry::toDelete).toList(), added, List.of(), List.of(), List.of());
        return commit(draft(new TableFiles(table, table.schemas().latest(), Optional.of(base)), properties).withoutTimeSummary(), delta);
    }

    /**
     * Makes an empty commit with the user and the identifier of one that is about to expire, unless the user has committed since an id.
     * A Flink job that restarts looks for its last commit, and without one it would commit its last checkpoint a second time.
     */
    public void repeatUser(Snapshot last, long sinceId)
    {
        Header header = new Header(last.commitUser(), last.commitIdentifier(), clock, OptionalLong.empty(), Map.of(), Optional.empty());
        Attempts.of(table).run(base -> {
            boolean hasCommitted = LongStream.rangeClosed(sinceId, base.snapshotId())
                    .anyMatch(id -> table.snapshots().find(id).filter(commit -> commit.commitUser().equals(last.commitUser())).isPresent());
            return hasCommitted ? base.snapshot() : new SnapshotDraft(base, header).commit(CommitKind.APPEND, Delta.NONE, _ -> {});
        });
    }

    private SnapshotDraft draft(TableFiles base, Map<String, String> properties)
    {
        String user = UUID.randomUUID().toString();
        Map<String, String> all = ImmutableMap.<String, String>builder().putAll(properties).putAll(KeyErasure.mark(user)).buildOrThrow();
        return new SnapshotDraft(base, new Header(user, CommitRequest.BATCH, clock, OptionalLong.empty(), all, Optional.empty())).forgettingRemovedRows();
    }

    // An overwrite, so that a statement which has read an erased row fails rather than write it back
    private static Optional<Snapshot> commit(SnapshotDraft draft, Delta delta)
    {
        return draft.commit(delta.isEmpty() ? CommitKind.COMPACT : CommitKind.OVERWRITE, delta, _ -> {});
    }
}
