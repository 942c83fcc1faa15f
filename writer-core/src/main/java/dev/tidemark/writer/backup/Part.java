package dev.tidemark.writer.backup;

import dev.tidemark.format.Table;
import dev.tidemark.reader.archive.Archive;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A branch of a table, or its history archive: something that has schemas and snapshots of its own.
 *
 * @param branch the name of the branch; empty for the archive
 */
record Part(Optional<String> branch)
{
    static final Part MAIN = new Part(Optional.of(Table.MAIN_BRANCH));
    static final Part ARCHIVE = new Part(Optional.empty());

    /**
     * The archive, whether there is one or not, the main branch, and then whatever has a folder of a branch.
     */
    static List<Part> all(Table table)
    {
        return Stream.concat(Stream.of(ARCHIVE, MAIN), table.branches().names().stream().map(name -> new Part(Optional.of(name))))
                .distinct()
                .toList();
    }

    Table in(Table table)
    {
        return branch.map(table::onBranch).orElseGet(() -> Archive.folderOf(table));
    }

    boolean isArchive()
    {
        return branch.isEmpty();
    }

    boolean isMain()
    {
        return equals(MAIN);
    }

    /**
     * What follows the name of one of its versions in a message.
     */
    String suffix()
    {
        return branch.filter(_ -> !isMain()).map(" of branch '%s'"::formatted).orElse("");
    }
}
