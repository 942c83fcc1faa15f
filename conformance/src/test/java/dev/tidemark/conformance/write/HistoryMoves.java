package dev.tidemark.conformance.write;

import com.google.common.collect.Sets;
import dev.tidemark.conformance.write.ModelBranch.Commit;
import org.apache.paimon.table.FileStoreTable;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static dev.tidemark.conformance.write.ModelDefinition.any;
import static dev.tidemark.conformance.write.ModelDefinition.pick;

/**
 * The moves on tags, branches and old snapshots. Each is made on the table and on the model, or gives false if it is not possible.
 */
record HistoryMoves(Board board, RowMoves rows, Random random, List<String> log)
{
    boolean tag(Player player, ModelBranch branch)
    {
        Commit commit = random.nextBoolean() ? branch.head() : any(random, wholeSnapshots(branch)).orElseThrow();
        tag(player, branch, commit, random.nextInt(3) == 0);
        return true;
    }

    boolean deleteTag(Player player, ModelBranch branch)
    {
        boolean byPaimon = player instanceof PaimonPlayer;
        Optional<String> tag = any(random, branch.tags.keySet().stream().filter(name -> !byPaimon || (canPaimonClean(branch) && !isBase(name))));
        tag.ifPresent(name -> {
            log.add("  " + name);
            player.deleteTag(name);
            branch.tags.remove(name);
        });
        return tag.isPresent();
    }

    boolean createBranch(Player player)
            throws Exception
    {
        if (board.branches.size() >= 2) {
            return false;
        }
        Optional<String> tag = any(random, board.main.tags.keySet().stream().filter(name -> !board.main.expiringTags.contains(name)));
        ModelBranch branch = createBranch(player, tag.filter(_ -> random.nextInt(4) > 0));
        board.checkLatest(branch);
        return true;
    }

    /**
     * Without a branch that the player could follow, it first makes one and either side writes to it.
     */
    boolean fastForward(Player player)
            throws Exception
    {
        ModelBranch main = board.main;
        Predicate<ModelBranch> isPossible = player instanceof PaimonPlayer ? this::canPaimonFollow : this::canTidemarkFollow;
        Optional<ModelBranch> existing = any(random, board.branches.stream().filter(isPossible));
        if (existing.isEmpty() && (board.branches.size() >= 3 || (player instanceof PaimonPlayer && !canPaimonCutAt(main.head())))) {
            return false;
        }
        ModelBranch source = existing.isPresent() ? existing.get() : createBranch(board.tidemark(main), Optional.empty());
        if (existing.isEmpty()) {
            rows.write(pick(random, board.paimon(source), board.tidemark(source)), source);
        }
        log.add("  to %s, at %s".formatted(source, source.snapshots.keySet()));
        player.fastForwardTo(source.name);
        if (player instanceof PaimonPlayer) {
            // It copies the branch's hint of the earliest snapshot too, and so gives up any older ones
            main.takeOver(source, source.snapshots.firstKey());
            main.snapshots.headMap(board.paimon(main).table().snapshotManager().earliestSnapshotId(), false).clear();
        }
        else {
            main.takeOver(source, main.head().id() + 1);
        }
        return true;
    }

    boolean dropBranch(Player player)
    {
        Optional<ModelBranch> dropped = any(random, board.branches.stream());
        dropped.ifPresent(branch -> {
            log.add("  " + branch);
            player.dropBranch(branch.name);
            board.branches.remove(branch);
            String base = "base-of-" + branch.name;
            Predicate<ModelBranch> holdsBase = holder -> holder.tags.get(base) == board.main.tags.get(base);
            if (player instanceof TidemarkPlayer && holdsBase.test(branch) && board.branches.stream().noneMatch(holdsBase)) {
                board.main.tags.remove(base);
            }
        });
        return dropped.isPresent();
    }

    boolean rollBackToSnapshot(Player player, ModelBranch branch)
            throws Exception
    {
        Optional<Commit> target = any(random, wholeSnapshots(branch).filter(commit -> canReturnTo(player, branch, commit)));
        if (target.isPresent()) {
            log.add("  " + target.get().id());
            player.rollBackToSnapshot(target.get().id());
            rolledBack(branch, target.get());
        }
        return target.isPresent();
    }

    boolean rollBackToTag(Player player, ModelBranch branch)
            throws Exception
    {
        Optional<String> tag = anyTagToReturnTo(player, branch);
        if (tag.isPresent()) {
            player.rollBackToTag(tag.get());
            rolledBack(branch, branch.tags.get(tag.get()));
        }
        return tag.isPresent();
    }

    boolean rollBackAsLatest(ModelBranch branch)
            throws Exception
    {
        PaimonPlayer paimon = board.paimon(branch);
        Optional<String> tag = anyTagToReturnTo(paimon, branch);
        if (tag.isPresent()) {
            paimon.rollBackAsLatest(tag.get());
            board.recordCommits(branch, branch.tags.get(tag.get()).content().orElseThrow(), false);
            branch.revival = branch.head().id();
            rows.rescaleIfNeeded(branch);
        }
        return tag.isPresent();
    }

    boolean expireSnapshots(Player player, ModelBranch branch)
    {
        if (branch.snapshots.size() <= keptSnapshots(branch) || (player instanceof PaimonPlayer && !canPaimonClean(branch))) {
            return false;
        }
        player.expireSnapshots();
        branch.keepLatest(keptSnapshots(branch));
        return true;
    }

    boolean expireChangelog(Player player, ModelBranch branch)
            throws IOException
    {
        FileStoreTable table = board.paimon(branch).table();
        long first = records(branch).min().orElse(branch.snapshots.firstKey());
        long firstKept = branch.head().id() - table.coreOptions().changelogNumRetainMin() + 1;
        if (!table.coreOptions().changelogLifecycleDecoupled() || first >= firstKept - 1 || (player instanceof PaimonPlayer && !canPaimonClean(branch))) {
            return false;
        }
        player.expireChangelog();
        branch.keepLatest(keptSnapshots(branch));
        return true;
    }

    boolean expireTags(Player player, ModelBranch branch)
    {
        boolean byPaimon = player instanceof PaimonPlayer;
        Set<String> due = Set.copyOf(byPaimon ? branch.tags.keySet() : Sets.intersection(branch.tags.keySet(), branch.expiringTags));
        if (due.isEmpty() || (byPaimon && (!canPaimonClean(branch) || due.stream().anyMatch(this::isBase)))) {
            return false;
        }
        player.expireTags();
        branch.tags.keySet().removeAll(due);
        return true;
    }

    boolean removeOrphans(Player player)
            throws Exception
    {
        player.removeOrphans();
        return true;
    }

    private void tag(Player player, ModelBranch branch, Commit commit, boolean expires)
    {
        String name = "tag" + log.size();
        log.add("  %s on %s%s".formatted(name, commit.id(), expires ? ", for a day" : ""));
        player.tag(name, commit.id(), expires ? Optional.of(Duration.ofDays(1)) : Optional.empty());
        branch.tags.put(name, commit);
        if (expires) {
            branch.expiringTags.add(name);
        }
        board.checkTag(branch, name);
    }

    /**
     * Without a tag, Tidemark's branch starts at the latest snapshot and Paimon's is empty.
     */
    private ModelBranch createBranch(Player player, Optional<String> tag)
            throws Exception
    {
        ModelBranch main = board.main;
        String name = "b" + log.size();
        log.add("  %s creates %s from %s".formatted(player, name, tag.orElse("no tag")));
        player.createBranch(name, tag);
        ModelBranch branch;
        if (tag.isPresent()) {
            branch = main.fork(name, tag.get(), main.tags.get(tag.get()).schemaId());
        }
        else if (player instanceof TidemarkPlayer) {
            main.tags.put("base-of-" + name, main.head());
            branch = main.fork(name, "base-of-" + name, main.schemas.lastKey());
        }
        else {
            branch = new ModelBranch(name);
            branch.schemas.putAll(main.schemas);
            rows.write(board.paimon(branch), branch);
        }
        board.branches.add(branch);
        return branch;
    }

    private void rolledBack(ModelBranch branch, Commit target)
            throws Exception
    {
        ModelDefinition then = branch.definitionOf(target);
        branch.rollBackTo(target);
        board.recordSchemas(branch, then.lineage() == branch.definition().lineage() ? branch.definition() : then);
        rows.rescaleIfNeeded(branch);
    }

    private Optional<String> anyTagToReturnTo(Player player, ModelBranch branch)
    {
        Optional<String> tag = any(random, branch.tags.keySet().stream().filter(name -> canReturnTo(player, branch, branch.tags.get(name))));
        tag.ifPresent(name -> log.add("  %s, on %s".formatted(name, branch.tags.get(name).id())));
        return tag;
    }

    private boolean canReturnTo(Player player, ModelBranch branch, Commit target)
    {
        return target.id() < branch.head().id() && (player instanceof TidemarkPlayer || canPaimonReturnTo(branch, target));
    }

    /**
     * Paimon's rollbacks keep the newest schema, so across a replacement they would put the old files under the new columns. And they do not delete
     * the snapshots that its fast-forward has left below the hint of the earliest one, so one of those would become the latest.
     */
    private boolean canPaimonReturnTo(ModelBranch branch, Commit target)
    {
        return branch.definitionOf(target).lineage() == branch.definition().lineage()
                && board.tidemark(branch).table().snapshots().ids().stream().noneMatch(id -> id >= target.id() && id < branch.snapshots.firstKey());
    }

    /**
     * Paimon's expiry and its deleteTag lose live files or fail in three cases, which the game leaves to Tidemark's cleaning.
     * <ul>
     * <li>They look at one branch only. So they run on the main branch alone, and only while its tags keep what other branches share with it.
     * <li>They assume that the snapshots which use a file have consecutive ids. After rollbackToAsLatest that is false, until all older versions have gone.
     * <li>They build the path of every file from today's partition keys, which a file from before Tidemark's replacement may have no values for.
     * </ul>
     */
    private boolean canPaimonClean(ModelBranch branch)
    {
        return branch.isMain()
                && board.branches.stream().allMatch(other -> !other.sharesFiles || other.baseTag.filter(branch.tags::containsKey).isPresent())
                && LongStream.concat(branch.commits().mapToLong(Commit::id), records(branch)).allMatch(id -> id >= branch.revival)
                && !(branch.definition().partitioned() && keepsUnpartitionedVersion(branch));
    }

    private boolean keepsUnpartitionedVersion(ModelBranch branch)
    {
        return Stream.concat(branch.commits().map(Commit::schemaId), board.tidemark(branch).table().changelogs().all().stream()
                        .map(record -> record.schemaId()))
                .anyMatch(id -> !branch.schemas.get(id).partitioned());
    }

    private boolean canTidemarkFollow(ModelBranch source)
    {
        ModelBranch main = board.main;
        return source.commits().anyMatch(commit -> commit == main.head())
                && source.snapshots.containsKey(main.head().id() + 1)
                && main.schemas.keySet().stream().allMatch(id -> source.schemas.containsKey(id) && schemaJson(main, id).equals(schemaJson(source, id)));
    }

    // Paimon checks nothing: it exchanges the snapshots from the branch's first on, which leaves a valid history only if that one is shared
    private boolean canPaimonFollow(ModelBranch source)
    {
        Commit first = source.snapshots.firstEntry().getValue();
        return board.main.snapshots.get(first.id()) == first && canPaimonCutAt(first);
    }

    // It exchanges the schemas from that snapshot's on too. After rollbackToAsLatest, older versions may need those.
    private boolean canPaimonCutAt(Commit first)
    {
        return board.main.commits().allMatch(commit -> commit.id() > first.id() || commit.schemaId() <= first.schemaId());
    }

    private String schemaJson(ModelBranch branch, long id)
    {
        return board.paimon(branch).table().schemaManager().schema(id).toString();
    }

    private boolean isBase(String tag)
    {
        return board.branches.stream().anyMatch(branch -> branch.baseTag.equals(Optional.of(tag)));
    }

    private int keptSnapshots(ModelBranch branch)
    {
        return board.paimon(branch).table().coreOptions().snapshotNumRetainMin();
    }

    private LongStream records(ModelBranch branch)
    {
        return board.tidemark(branch).table().changelogs().ids().stream().mapToLong(Long::longValue);
    }

    private static Stream<Commit> wholeSnapshots(ModelBranch branch)
    {
        return branch.snapshots.values().stream().filter(commit -> commit.content().isPresent());
    }
}
