package dev.tidemark.trino.materialized;

import com.google.common.hash.Hashing;
import dev.tidemark.Internal;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.manifest.ManifestFile;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.TableState;

import java.util.List;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Sums over the live data files of a state. A manifest's deletions take away what its additions gave, so no list of files is held.
 *
 * @param digest the same for the same files on the same levels
 * @param hidden the files whose rows show only after a compaction
 * @param retracting the files that may hold deletes
 */
@Internal
public record LiveFileSummary(long digest, long hidden, long retracting)
{
    static LiveFileSummary of(TableState state, List<ManifestFile> manifests)
    {
        boolean hidesLevelZero = state.schema().hidesLevelZero();
        return state.table().manifests().entries(manifests)
                .map(entry -> of(entry, hidesLevelZero))
                .reduce(new LiveFileSummary(0, 0, 0), LiveFileSummary::plus);
    }

    private static LiveFileSummary of(ManifestEntry entry, boolean hidesLevelZero)
    {
        DataFile file = entry.file();
        long sign = entry.adds() ? 1 : -1;
        long hash = Hashing.murmur3_128().newHasher().putString(file.fileName(), UTF_8).putInt(entry.bucket()).putInt(file.level()).hash().asLong();
        boolean hidden = entry.bucket() == TableSchema.POSTPONE_BUCKET || (hidesLevelZero && file.level() == 0);
        return new LiveFileSummary(sign * hash, hidden ? sign : 0, file.mayHoldRetractions() ? sign : 0);
    }

    private LiveFileSummary plus(LiveFileSummary other)
    {
        return new LiveFileSummary(digest + other.digest, hidden + other.hidden, retracting + other.retracting);
    }
}
