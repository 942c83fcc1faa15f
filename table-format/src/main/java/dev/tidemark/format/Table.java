package dev.tidemark.format;

import dev.tidemark.Api;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.Manifests;
import dev.tidemark.format.schema.Schemas;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Branches;
import dev.tidemark.format.snapshot.Consumers;
import dev.tidemark.format.snapshot.Erasures;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import dev.tidemark.format.snapshot.Tags;

import static com.google.common.base.CharMatcher.is;
import static dev.tidemark.format.io.FileNames.checkName;
import static java.util.Objects.requireNonNull;

/**
 * One branch of one table. Making one touches no file. An instance remembers the schemas that it has read, so it must
 * not outlive a drop of its table: keep it for one query or one writer.
 */
@Api
public final class Table
{
    public static final String MAIN_BRANCH = Branches.MAIN;

    private final Storage storage;
    private final TableName name;
    private final String location;
    private final String branch;
    private final CommitAuthority authority;
    private final Schemas schemas;

    public Table(Storage storage, TableName name, String location)
    {
        this(storage, name, location, MAIN_BRANCH);
    }

    public Table(Storage storage, TableName name, String location, String branch)
    {
        this(storage, name, location, branch, CommitAuthority.FILE_SYSTEM);
    }

    public Table(Storage storage, TableName name, String location, String branch, CommitAuthority authority)
    {
        this.storage = requireNonNull(storage, "storage is null");
        this.name = requireNonNull(name, "name is null");
        this.location = is('/').trimTrailingFrom(Storage.location(location).toString());
        this.branch = checkName("branch", branch);
        this.authority = requireNonNull(authority, "authority is null");
        this.schemas = new Schemas(storage, branchLocation() + "/schema", () -> snapshots().latest().map(Snapshot::schemaId).orElse(-1L));
    }

    public Storage storage()
    {
        return storage;
    }

    public TableName name()
    {
        return name;
    }

    /**
     * The root of the table, which all its branches share.
     */
    public String location()
    {
        return location;
    }

    public String branch()
    {
        return branch;
    }

    public boolean isMainBranch()
    {
        return branch.equals(MAIN_BRANCH);
    }

    /**
     * The folder of this branch's schemas, snapshots, tags and consumers.
     */
    public String branchLocation()
    {
        return isMainBranch() ? location : location + "/branch/branch-" + branch;
    }

    public CommitAuthority authority()
    {
        return authority;
    }

    public Table onBranch(String otherBranch)
    {
        return otherBranch.equals(branch) ? this : new Table(storage, name, location, otherBranch, authority);
    }

    public Schemas schemas()
    {
        return schemas;
    }

    public Snapshots snapshots()
    {
        return Snapshots.ofSnapshots(storage, branchLocation(), () -> authority.latestSnapshot(this));
    }

    /**
     * Expired snapshots whose changelog is kept for longer. They are not states that can be read.
     */
    public Snapshots changelogs()
    {
        return Snapshots.ofChangelogs(storage, branchLocation());
    }

    public Tags tags()
    {
        return new Tags(storage, branchLocation() + "/tag");
    }

    public Consumers consumers()
    {
        return new Consumers(storage, branchLocation() + "/consumer");
    }

    public Erasures erasures()
    {
        return new Erasures(storage, branchLocation() + "/rollback");
    }

    public Branches branches()
    {
        return new Branches(storage, location + "/branch");
    }

    public Manifests manifests()
    {
        return new Manifests(storage, location + "/manifest");
    }

    public String statisticsPath(String fileName)
    {
        return location + "/statistics/" + fileName;
    }

    public TablePaths paths(TableSchema schema)
    {
        return new TablePaths(location, schema);
    }

    @Override
    public String toString()
    {
        return isMainBranch() ? name.toString() : name + "$branch_" + branch;
    }
}
