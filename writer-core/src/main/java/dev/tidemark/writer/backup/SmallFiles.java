package dev.tidemark.writer.backup;

import com.google.common.collect.Sets;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Bytes;
import dev.tidemark.format.io.ConcurrentReads;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.SchemaJson;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.SnapshotJson;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_DATA;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_METADATA;
import static java.util.stream.Collectors.toCollection;

/**
 * The content of some files of a branch's {@link Section}s, as they were read.
 */
final class SmallFiles
{
    private static final int MAX_READS = 5;

    private final Table branch;
    private final NavigableMap<String, Bytes> contents = new TreeMap<>();
    private final NavigableMap<String, TrinoException> faults = new TreeMap<>();

    SmallFiles(Table branch)
    {
        this.branch = branch;
    }

    /**
     * The paths below a folder that match.
     */
    static List<String> list(Storage storage, String folder, Pattern names)
    {
        int start = Storage.location(folder).path().length() + 1;
        return storage.listFiles(folder).stream().map(file -> file.location().path().substring(start)).filter(names.asMatchPredicate()).sorted().toList();
    }

    Table branch()
    {
        return branch;
    }

    String path(String file)
    {
        return branch.branchLocation() + "/" + file;
    }

    /**
     * @return false if a file was gone by the time of its reading
     */
    boolean read(Section section)
    {
        return read(section, section.list(branch));
    }

    boolean read(Section section, List<String> files)
    {
        record Outcome(String file, Optional<Bytes> content, Optional<TrinoException> fault) {}

        List<Outcome> outcomes = ConcurrentReads.map(files.stream(), file -> {
            try {
                return new Outcome(file, readWhole(section, file), Optional.empty());
            }
            catch (TrinoException e) {
                return new Outcome(file, Optional.empty(), Optional.of(e));
            }
        }).toList();
        for (Outcome outcome : outcomes) {
            outcome.content().ifPresent(content -> put(outcome.file(), content));
            outcome.fault().ifPresent(fault -> addFault(outcome.file(), fault));
        }
        return files.stream().allMatch(this::has);
    }

    /**
     * Why each file that is wanted could not be read.
     */
    NavigableMap<String, TrinoException> faults()
    {
        return faults;
    }

    void addFault(String file, TrinoException fault)
    {
        faults.putIfAbsent(file, fault);
    }

    /**
     * Whether the file was read, or has a fault.
     */
    boolean has(String file)
    {
        return contents.containsKey(file) || faults.containsKey(file);
    }

    void put(String file, Bytes content)
    {
        contents.put(file, content);
    }

    void forget(String file)
    {
        contents.remove(file);
        faults.remove(file);
    }

    /**
     * A view, which changes with this.
     */
    NavigableMap<String, Bytes> of(Section section)
    {
        return in(section, contents);
    }

    /**
     * Those that were read, and those that have a fault.
     */
    Set<String> names(Section section)
    {
        return Sets.union(of(section).keySet(), in(section, faults).keySet()).immutableCopy();
    }

    NavigableSet<Long> ids(Section section)
    {
        return names(section).stream().map(Section::idOf).collect(toCollection(TreeSet::new));
    }

    Optional<Bytes> find(String file)
    {
        return Optional.ofNullable(contents.get(file));
    }

    /**
     * The commit that a snapshot, record or tag holds.
     */
    Optional<Snapshot> commit(String file)
    {
        return json(file).map(SnapshotJson::read);
    }

    Optional<TableSchema> schema(String file)
    {
        return json(file).map(SchemaJson::read);
    }

    Optional<JsonObject> json(String file)
    {
        return find(file).map(content -> JsonObject.parse(content.toByteArray()));
    }

    // Paimon overwrites consumers and tags in place, so they can be seen half written
    private Optional<Bytes> readWhole(Section section, String file)
    {
        for (int reads = 1; ; reads++) {
            try {
                return branch.storage().readOverwritten(path(file), content -> {
                    section.check(file, content);
                    return Bytes.copyOf(content);
                });
            }
            catch (TrinoException e) {
                if (reads == MAX_READS || !isDamage(e) || (section != Section.CONSUMERS && section != Section.TAGS)) {
                    throw e;
                }
                sleepUninterruptibly(Duration.ofMillis(20L * reads));
            }
        }
    }

    static boolean isDamage(TrinoException failure)
    {
        return Stream.of(PAIMON_BAD_METADATA, PAIMON_BAD_DATA).anyMatch(code -> code.toErrorCode().equals(failure.getErrorCode()));
    }

    private static <T> NavigableMap<String, T> in(Section section, NavigableMap<String, T> files)
    {
        return files.subMap(section.folder() + "/", true, section.folder() + (char) ('/' + 1), false);
    }
}
