package dev.tidemark.reader.merge;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * Groups files into as few runs as it can. A run is a chain of files whose key ranges do not overlap, so a merge holds only one of them open:
 * the files 1-10, 5-30 and 11-20 make the two runs (1-10, 11-20) and (5-30).
 */
final class SortedRuns
{
    private SortedRuns() {}

    static List<List<RunFile>> of(List<? extends RunFile> files)
    {
        List<List<RunFile>> runs = new ArrayList<>();
        List<RunFile> bounded = new ArrayList<>();
        for (RunFile file : files) {
            if (file.keyBounds().isPresent()) {
                bounded.add(file);
            }
            else {
                runs.add(List.of(file));
            }
        }
        bounded.sort(((Comparator<RunFile>) (left, right) -> compare(left, 0, right, 0)).thenComparing(RunFile::name));

        PriorityQueue<List<RunFile>> byLastKey = new PriorityQueue<>((left, right) -> compare(left.getLast(), 1, right.getLast(), 1));
        for (RunFile file : bounded) {
            List<RunFile> run = byLastKey.peek();
            if (run != null && compare(run.getLast(), 1, file, 0) < 0) {
                byLastKey.remove();
            }
            else {
                run = new ArrayList<>();
                runs.add(run);
            }
            run.add(file);
            byLastKey.add(run);
        }
        return runs;
    }

    private static int compare(RunFile left, int leftEnd, RunFile right, int rightEnd)
    {
        return left.keyBounds().orElseThrow().compare(leftEnd, right.keyBounds().orElseThrow(), rightEnd);
    }
}
