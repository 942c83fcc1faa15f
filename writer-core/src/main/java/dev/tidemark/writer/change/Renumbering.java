package dev.tidemark.writer.change;

import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.FileSource;
import dev.tidemark.format.row.KeyOrder;
import dev.tidemark.format.type.BlockConverter;
import dev.tidemark.reader.scan.StoredFile;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.FileChanges;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.file.BucketState;
import dev.tidemark.writer.file.DataFileWriter;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.KeyMatches;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.spi.Page;
import io.trino.spi.block.Block;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static io.trino.spi.type.BigintType.BIGINT;
import static java.lang.Math.addExact;

/**
 * Makes the later commit win. Two writers that start from the same snapshot take the same sequence numbers, say from 100. If the first commits
 * 100 to 149 and their files overlap in keys, the second copies its files with numbers from 150.
 * <p>
 * It takes the very next numbers, because a running Paimon writer keeps its own counter. If we jumped from 100 to 5,000, its later updates
 * (101, 102, …) would look older than ours and lose. Only a writer that is overtaken again while it copies leaves a gap, 8 times as wide each time.
 */
final class Renumbering
{
    private static final long MAX_ROOM = 1L << 36;

    // How often each message of the last call has been renumbered, by the name of its first file
    private Map<String, Integer> timesRenumbered = Map.of();

    List<CommitMessage> apply(FileStore store, TableFiles latest, List<CommitMessage> messages)
    {
        KeyOrder order = new KeyOrder(store.schema().trimmedKey());
        Map<BucketId, BucketState> states = new HashMap<>();
        Map<String, Integer> times = new HashMap<>();
        List<CommitMessage> result = new ArrayList<>();
        for (CommitMessage message : messages) {
            BucketState state = states.computeIfAbsent(message.bucket(), bucket -> BucketState.of(latest, bucket));
            List<DataFile> ours = message.data().added();
            boolean overtaken = state.files().stream().anyMatch(live -> ours.stream().anyMatch(file -> live.maxSequenceNumber() >= file.minSequenceNumber()
                    && !live.fileName().equals(file.fileName()) && KeyMatches.overlap(order, live, file)));
            CommitMessage valid = message;
            if (!ours.isEmpty()) {
                int before = timesRenumbered.getOrDefault(ours.getFirst().fileName(), 0);
                if (overtaken) {
                    valid = renumber(store, message, addExact(state.nextSequenceNumber(), room(ours, before)));
                }
                times.put(valid.data().added().getFirst().fileName(), overtaken ? before + 1 : before);
            }
            states.put(message.bucket(), state.after(FileChanges.adding(valid.data().added())));
            result.add(valid);
        }
        timesRenumbered = times;
        return result;
    }

    private static long room(List<DataFile> files, int timesBefore)
    {
        long rows = files.stream().mapToLong(DataFile::rowCount).sum();
        return timesBefore == 0 ? 0 : (long) Math.min(MAX_ROOM, Math.scalb((double) rows + 1000, 3 * timesBefore));
    }

    private static CommitMessage renumber(FileStore store, CommitMessage message, long first)
    {
        FileChanges data = message.data();
        BucketId bucket = message.bucket();
        long shift = first - Stream.concat(data.added().stream(), data.changelog().stream()).mapToLong(DataFile::minSequenceNumber).min().orElseThrow();
        try (DataFileWriter files = store.newWriter(bucket, 0, FileSource.APPEND); DataFileWriter changelog = store.newChangelogWriter(bucket)) {
            List<DataFile> added = copy(store, bucket, data.added(), shift, files);
            List<DataFile> logged = copy(store, bucket, data.changelog(), shift, changelog);
            FileChanges shifted = new FileChanges(added, List.of(), logged, data.addedIndexes(), data.removedIndexes());
            return CommitMessage.ofData(bucket, message.totalBuckets(), message.baseSnapshotId(), shifted);
        }
    }

    private static List<DataFile> copy(FileStore store, BucketId bucket, List<DataFile> files, long shift, DataFileWriter writer)
    {
        RecordLayout layout = store.layout();
        BlockConverter shifter = BlockConverter.longs(BIGINT, BIGINT, number -> addExact(number, shift));
        List<DataFile> copies = new ArrayList<>();
        for (StoredFile file : store.open(bucket, files)) {
            store.scan(file, layout.fields(), records -> {
                Block[] blocks = RecordLayout.blocks(records);
                blocks[layout.sequenceChannel()] = shifter.convert(blocks[layout.sequenceChannel()]);
                writer.write(new Page(blocks));
            });
            copies.addAll(writer.finish());
        }
        return copies;
    }
}
