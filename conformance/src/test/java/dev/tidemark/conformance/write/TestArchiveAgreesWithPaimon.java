package dev.tidemark.conformance.write;

import com.google.common.io.MoreFiles;
import dev.tidemark.conformance.RandomDefinition.Engine;
import dev.tidemark.conformance.write.ArchiveGame.Mood;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.SmallLimits;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;

/**
 * Every instant of a table that keeps its history reads as Paimon read it then, and {@code $versions}, {@code $changes} and {@code table_diff}
 * agree. See {@link ArchiveGame} for what happens to the table, and {@link WitnessChecks} for what is checked.
 */
final class TestArchiveAgreesWithPaimon
{
    @TempDir
    static Path directory;

    @TestFactory
    Stream<DynamicTest> testFewTables()
    {
        return play(3, 10);
    }

    @Tag("long")
    @TestFactory
    Stream<DynamicTest> testManyTables()
    {
        return play(30, 36);
    }

    private static Stream<DynamicTest> play(int seeds, int moves)
    {
        return Seeds.forSeeds(seeds, (seed, random, log) -> {
            Path warehouse = Files.createTempDirectory(directory, "seed" + seed + "-");
            Engine engine = Engine.values()[Math.floorMod(seed, Engine.values().length)];
            Mood mood = List.of(Mood.CAREFUL, Mood.CARELESS, Mood.SKEWED, Mood.CARELESS).get(Math.floorMod(seed, 4));
            new ArchiveGame(warehouse, engine, mood, random, log).play(moves, SmallLimits.draw(random));
            MoreFiles.deleteRecursively(warehouse, ALLOW_INSECURE);
        });
    }
}
