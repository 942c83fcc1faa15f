package dev.tidemark.reader.plan;

import dev.tidemark.format.row.BucketFunction;
import dev.tidemark.reader.DrawnTable;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;

import static io.trino.spi.type.BigintType.BIGINT;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Each case draws the files of a table with the columns {@code k v p}; see {@link DrawnTable}. A split is written as its mode and its files.
 */
final class TestPlanner
{
    private static final String KEYED = "primary-key=k bucket=1";
    private static final int K = 0;
    private static final int V = 1;
    private static final int P = 2;
    private static final String BUCKET =
            """
            a L5 k=1..10  v=100
            b L5 k=11..20 v=200
            c L0 k=15..25 v=300
            d L4 k=30..40 v=400
            """;

    @Test
    void testOnlyFilesThatOverlapAreMerged()
    {
        assertThat(splits(table(KEYED, BUCKET))).containsExactlyInAnyOrder("MERGE b c", "SCAN a d");
        assertThat(splits(table(KEYED, "a L5 k=1..10\nb L0 k=10..20\nc L4 k=20..30"))).containsExactly("MERGE a b c");
    }

    @Test
    void testKeyFilterRulesOutAnyFile()
    {
        DrawnTable table = table(KEYED, BUCKET);
        assertThat(splits(table, K, 12)).containsExactly("SCAN b");
        assertThat(splits(table, K, 17)).containsExactly("MERGE b c");
        assertThat(splits(table, K, 27)).isEmpty();
    }

    @Test
    void testValueFilterNeverUncoversAnOldVersion()
    {
        DrawnTable table = table(KEYED, BUCKET);
        assertThat(splits(table, V, 200)).containsExactly("MERGE b c");
        assertThat(splits(table, V, 400)).containsExactly("SCAN d");
        // A sum may match although none of its records does
        assertThat(splits(table(KEYED + " merge-engine=aggregation fields.v.aggregate-function=sum", BUCKET), V, 500)).containsExactly("MERGE b c");
    }

    @Test
    void testLevelsThatAreVisible()
    {
        assertThat(splits(table(KEYED + " deletion-vectors.enabled=true", BUCKET + "e L3 k=35..50"))).containsExactly("SCAN a b d e");
        assertThat(splits(table(KEYED + " merge-engine=first-row", BUCKET))).containsExactly("SCAN a b d");

        TableState state = table(KEYED, BUCKET).state(Version.LATEST);
        assertThat(draw(Planner.plan(state.fromLevel(4), TupleDomain.all(), PlanOptions.DEFAULT))).containsExactly("SCAN a b d");
        assertThat(draw(Planner.plan(state, TupleDomain.all(), new PlanOptions(64 << 20, true)))).containsExactly("SCAN a b");
    }

    @Test
    void testPostponedFilesAreHidden()
    {
        assertThat(splits(table("primary-key=k bucket=-2", "a L5 k=1..10\nb L0 k=1..10 bucket=-2"))).containsExactly("SCAN a");
    }

    @Test
    void testPartitionsAreSeparateAndPruned()
    {
        DrawnTable table = table("primary-key=k,p partition=p bucket=1", "a L0 k=1..10 p=1\nb L0 k=1..10 p=3").commit("c L0 k=1..10 p=3");
        assertThat(splits(table)).containsExactlyInAnyOrder("SCAN a", "MERGE b c");
        assertThat(splits(table, P, 2)).isEmpty();

        Plan plan = Planner.plan(table.state(Version.LATEST), equalTo(P, 3), PlanOptions.DEFAULT);
        assertThat(List.of(plan.filesMerged(), plan.filesScanned(), plan.filesSkipped())).containsExactly(2L, 0L, 1L);
    }

    @Test
    void testBucketOfAKeyFollowsTheCountOfItsFiles()
    {
        DrawnTable table = table("primary-key=k bucket=2", "b0 L5 k=1..99 bucket=0\nb1 L5 k=1..99 bucket=1").alter(1, "k,v,p", "primary-key=k bucket=7");
        BucketFunction function = BucketFunction.of(table.state(Version.LATEST).schema());
        for (long key = 1; key <= 10; key++) {
            assertThat(splits(table, K, key)).containsExactly("SCAN b" + function.bucket(List.of(key), 2));
        }
    }

    @Test
    void testFileThatMovesUpALevelStaysOnce()
    {
        DrawnTable table = table(KEYED, "a L0 k=1..10\nb L0 k=1..10").commit("-a L0 k=1..10\n-b L0 k=1..10\na L5 k=1..10");
        assertThat(splits(table)).containsExactly("SCAN a");
        assertThat(draw(Planner.plan(table.state(new Version.AtSnapshot(1)), TupleDomain.all(), PlanOptions.DEFAULT))).containsExactly("MERGE a b");
    }

    @Test
    void testStatisticsFollowTheIdsOfColumns()
    {
        DrawnTable table = table("bucket=-1", "old L0 v=1").alter(1, "k,renamed,p,v", "bucket=-1").commit("new L0 renamed=2 v=1");
        assertThat(splits(table, V, 1)).containsExactly("SCAN old");
        // The added column is null in the old file, whatever that file holds under its name
        assertThat(splits(table, 3, 1)).containsExactly("SCAN new");
    }

    @Test
    void testSmallFilesArePackedAndLargeOnesCut()
    {
        assertThat(splits(table("bucket=-1", "a L0 mb=30\nb L0 mb=30\nc L0 mb=30\nd L0 mb=130")))
                .containsExactly("SCAN a b", "SCAN c", "SCAN d", "SCAN d", "SCAN d");
        assertThat(Planner.plan(table(KEYED, "a L5 k=1..9 mb=50\nb L0 k=1..9 mb=50").state(Version.LATEST), TupleDomain.all(), PlanOptions.DEFAULT).splits())
                .extracting(split -> "%s %s of %s".formatted(split.mode(), split.part(), split.parts()))
                .containsExactly("MERGE 0 of 2", "MERGE 1 of 2");
    }

    @Test
    void testChangesAreTheAddedFilesInCommitOrder()
    {
        DrawnTable table = table(KEYED, "a L0 k=1..9").commit("b L0 k=5..9").commit("c L0 k=1..9").commit("d L0 k=1..9");
        ChangeRange.Commits range = (ChangeRange.Commits) ChangeRange.between(table.table(), ChangeRange.ScanMode.DELTA, "1,3");
        assertThat(draw(Planner.changes(table.table(), range, TupleDomain.all(), PlanOptions.DEFAULT))).containsExactly("RAW b c");
    }

    private static DrawnTable table(String options, String files)
    {
        return new DrawnTable("k,v,p", options).commit(files);
    }

    private static List<String> splits(DrawnTable table)
    {
        return draw(Planner.plan(table.state(Version.LATEST), TupleDomain.all(), PlanOptions.DEFAULT));
    }

    private static List<String> splits(DrawnTable table, int column, long value)
    {
        return draw(Planner.plan(table.state(Version.LATEST), equalTo(column, value), PlanOptions.DEFAULT));
    }

    private static TupleDomain<Integer> equalTo(int column, long value)
    {
        return TupleDomain.withColumnDomains(Map.of(column, Domain.singleValue(BIGINT, value)));
    }

    private static List<String> draw(Plan plan)
    {
        return plan.splits().stream()
                .map(split -> split.mode() + split.files().stream().map(file -> " " + file.file().fileName()).collect(joining()))
                .toList();
    }
}
