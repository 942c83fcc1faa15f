package dev.tidemark.reader.plan;

import com.google.common.collect.ImmutableList;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.reader.plan.Split.Mode;

import java.util.ArrayList;
import java.util.List;

/**
 * Packs small files of one bucket into splits, and cuts large files and sections into parts.
 */
final class SplitPacker
{
    // Opening a file costs about as much as reading this many bytes of it
    static final long OPEN_COST = 2L << 20;
    private static final int MAX_PARTS = 1024;

    private final String branch;
    private final BucketId bucket;
    private final long splitBytes;
    private final List<Split> splits = new ArrayList<>();

    SplitPacker(String branch, BucketId bucket, long splitBytes)
    {
        this.branch = branch;
        this.bucket = bucket;
        this.splitBytes = splitBytes;
    }

    /**
     * Files that can be read one after the other.
     */
    void addFiles(Mode mode, List<SplitFile> files)
    {
        int start = 0;
        long bytes = 0;
        for (int end = 0; end < files.size(); end++) {
            long cost = Math.max(OPEN_COST, files.get(end).file().fileSize());
            if (end > start && cost > splitBytes - bytes) {
                add(mode, files.subList(start, end));
                start = end;
                bytes = 0;
            }
            bytes += cost;
        }
        if (start < files.size()) {
            add(mode, files.subList(start, files.size()));
        }
    }

    /**
     * Files that must be read together.
     */
    void add(Mode mode, List<SplitFile> files)
    {
        List<SplitFile> shared = ImmutableList.copyOf(files);
        long bytes = files.stream().mapToLong(file -> file.file().fileSize()).sum();
        long rows = files.stream().mapToLong(file -> file.file().rowCount()).max().orElseThrow();
        // Changelog is read in its order
        int parts = mode == Mode.RAW ? 1 : Math.clamp(Math.min(Math.ceilDiv(bytes, splitBytes), rows), 1, MAX_PARTS);
        for (int part = 0; part < parts; part++) {
            splits.add(new Split(branch, bucket.partition(), bucket.bucket(), mode, shared, part, parts));
        }
    }

    List<Split> splits()
    {
        return splits;
    }
}
