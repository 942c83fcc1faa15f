package dev.tidemark.writer.backup;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.lineage.UnfinishedRollback;
import io.trino.spi.TrinoException;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.util.function.Predicate.not;

/**
 * Makes a folder the copy of a table, while that is written, compacted, archived and expired.
 * <p>
 * The invariant: every version that the copy shows has all its files there. So wherever a run is cut short, the copy can be read, and the next
 * run finishes the work.
 * <ol>
 * <li>The run takes the copy over ({@link CopyRecord}), unless the folder holds something else ({@link Guards}).
 * <li>It reads the small files of the source ({@link Cut}), and sends what they refer to ({@link Sender}). Nobody sees those files yet.
 * <li>If expiry has taken a version that the cut cannot do without, it holds expiry back ({@link SourceHold}) and repeats step 2. What is sent stays.
 * <li>It writes the small files ({@link Publication}).
 * <li>It deletes the files that no version of the cut needs.
 * </ol>
 */
final class TableBackup
{
    private static final int MAX_ROUNDS = 20;

    private final Table source;
    private final Table copy;
    private final Run run;

    TableBackup(Table source, Table copy, Run run)
    {
        this.source = Run.afresh(source);
        this.copy = Run.afresh(copy);
        this.run = run;
    }

    /**
     * @return the number of files deleted from the copy, apart from small ones
     */
    long run()
    {
        Guards guards = new Guards(source, copy);
        String identity = explained(() -> {
            ReadSupport.check(source, source.schemas().latest());
            return Guards.identity(source);
        });
        guards.checkPlace();
        CopyRecord record = new CopyRecord(copy, identity, run);
        try {
            return update(guards, record, identity);
        }
        catch (TrinoException e) {
            // The work of a successor looks like damage, or like somebody's writes
            record.checkHeldNow();
            throw e;
        }
    }

    private long update(Guards guards, CopyRecord record, String identity)
    {
        guards.checkUnwritten(record, readCopy());
        SourceHold.releaseLapsed(source, run.clock());

        CopiedFiles copied = new CopiedFiles(copy, run);
        Map<Part, SmallFiles> wanted = explained(() -> send(copied, record));
        if (!Guards.identity(Run.afresh(source)).equals(identity)) {
            throw error(TRANSACTION_CONFLICT, "Table %s was dropped and created again during its backup. Its copy is as it was", source);
        }

        // Sending may have taken hours
        Map<Part, SmallFiles> present = readCopy();
        guards.checkUnwritten(record, present);
        guards.checkFollows(present, wanted);
        run.checkNotStopped();
        record.beginPublishing(wanted);
        new Publication(copy, record, run).publish(present, wanted);
        long deleted = copied.deleteUnneeded(record);
        record.finish(wanted);
        return deleted;
    }

    private Map<Part, SmallFiles> send(CopiedFiles copied, CopyRecord record)
    {
        try (SourceHold hold = new SourceHold(source)) {
            for (int round = 0; round < MAX_ROUNDS; round++) {
                Optional<Map<Part, SmallFiles>> sent = sendCut(copied, record);
                if (sent.isPresent()) {
                    return sent.get();
                }
                checkNoRollback();
                hold.take();
            }
            String advice = hold.refusal()
                    .map(failure -> "Keep snapshots for longer, or let the backup write a consumer to the source (%s)".formatted(failure.getRawMessage()))
                    .orElse("Keep snapshots for longer, and run it again");
            throw error(TRANSACTION_CONFLICT, "Cannot back up table %s: its versions expire faster than they can be copied. %s", source, advice);
        }
    }

    private Optional<Map<Part, SmallFiles>> sendCut(CopiedFiles copied, CopyRecord record)
    {
        copied.keepNone();
        // A schema that a table has read may have been exchanged since, with its branch
        List<Cut> cuts = Cut.of(Run.afresh(source), run);
        cuts.forEach(TableBackup::checkNoFault);
        checkNoRollback();
        Map<Part, SmallFiles> wanted = new LinkedHashMap<>();
        for (Cut cut : cuts) {
            Sender sender = new Sender(cut.files().branch(), cut.part().in(copy), copied, record, run);
            sender.send(cut, Section.SNAPSHOTS);
            cut.readRecords();
            checkNoFault(cut);
            sender.send(cut, Section.RECORDS);
            if (!cut.isWhole()) {
                return Optional.empty();
            }
            sender.send(cut, Section.TAGS);
            wanted.put(cut.part(), sender.relocated(cut));
        }
        return Optional.of(wanted);
    }

    private void checkNoRollback()
    {
        for (Part part : Part.all(source)) {
            Table branch = part.in(source);
            if (!run.await(() -> UnfinishedRollback.all(branch).isEmpty())) {
                throw error(TRANSACTION_CONFLICT, "Cannot back up table %s: a rollback of it is not finished. Wait for it, or run it again", branch);
            }
        }
    }

    // A file of the copy that is damaged is written anew or deleted. One that cannot be reached may be anything.
    private Map<Part, SmallFiles> readCopy()
    {
        Map<Part, SmallFiles> parts = new LinkedHashMap<>();
        for (Part part : Part.all(copy)) {
            SmallFiles files = new SmallFiles(part.in(copy));
            Stream.of(Section.values()).forEach(files::read);
            files.faults().values().stream().filter(not(SmallFiles::isDamage)).findFirst().ifPresent(failure -> {
                throw failure;
            });
            parts.put(part, files);
        }
        return parts;
    }

    private static void checkNoFault(Cut cut)
    {
        if (!cut.files().faults().isEmpty()) {
            throw cut.files().faults().firstEntry().getValue();
        }
    }

    private <T> T explained(Supplier<T> reading)
    {
        try {
            return reading.get();
        }
        catch (TrinoException e) {
            if (!SmallFiles.isDamage(e) && !Storage.isMissingFile(e)) {
                throw e;
            }
            String message = "Cannot back up table %s, which is damaged. Its copy is as it was, and 'tidemark check' lists all faults. The first: %s";
            throw error(e::getErrorCode, e, message, source, e.getRawMessage());
        }
    }
}
