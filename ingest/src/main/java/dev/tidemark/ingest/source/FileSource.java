package dev.tidemark.ingest.source;

import com.google.common.hash.Hashing;
import dev.tidemark.Api;
import dev.tidemark.format.TableName;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.file.Records;
import dev.tidemark.ingest.file.Records.Item;
import dev.tidemark.ingest.file.TextInput;
import dev.tidemark.ingest.load.TableLoad;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.USER_CANCELED;

/**
 * Loads files, each in one commit or not at all. Under a name it remembers the files by their content, and skips those that it has loaded.
 */
@Api
public record FileSource(TableName table, List<Path> files, InputFormat format)
        implements Source
{
    private static final int REMEMBERED_FILES = 1_000;
    private static final int DIGEST_CHARS = 20;

    @Override
    public void run(Context context)
            throws IOException
    {
        Set<String> notices = new HashSet<>();
        Consumer<String> warnOnce = notice -> {
            if (notices.add(notice)) {
                context.monitor().warn(notice);
            }
        };
        List<TextInput> inputs = files.stream().map(file -> TextInput.ofFile(file, format.encoding(), warnOnce)).toList();
        inputs.forEach(input -> format.of(input.name()));

        try (TableLoad load = new TableLoad(context.catalog(), table, context.options(), context.name(), TableLoad.Pace.BATCH, context.monitor())) {
            for (TextInput input : inputs) {
                try {
                    load(context, load, input);
                }
                catch (IOException e) {
                    throw input.failure(e);
                }
            }
        }
    }

    private void load(Context context, TableLoad load, TextInput input)
            throws IOException
    {
        if (!input.repeatable() && (context.name().isPresent() || context.options().evolution().isPresent())) {
            throw new IOException("%s and %s read a file twice, so it must be a regular file".formatted(Setting.NAME, Setting.EVOLVE));
        }
        List<String> loaded = new ArrayList<>();
        if (context.name().isPresent()) {
            load.committedPosition().ifPresent(position -> loaded.addAll(Json.texts(SourcePositions.read(position, "files", context.name().get()))));
            String digest = input.bytes().hash(Hashing.sha256()).toString().substring(0, DIGEST_CHARS);
            if (loaded.contains(digest)) {
                context.monitor().info("%s is skipped: load '%s' has committed it before".formatted(input.name(), context.name().get()));
                return;
            }
            loaded.add(digest);
        }
        String position = SourcePositions.write("files", loaded.subList(Math.max(0, loaded.size() - REMEMBERED_FILES), loaded.size()));
        Intake intake = new Intake(context.deadLetters(), true, () -> load.commit(position, load.latestEventTime()));

        // The schema cannot change under uncommitted rows, so a first pass finds the one that suits the whole file
        for (boolean suits = context.options().evolution().isEmpty(); !suits; suits = load.applyPreview()) {
            forEach(context, load, input, item -> intake.rehearse(() -> load.preview(item.events().get()), () -> letter(input, item)));
        }

        long startMillis = System.currentTimeMillis();
        long records = forEach(context, load, input, item -> {
            if (!intake.accept(() -> load.acceptPreviewed(item.events().get(), startMillis), () -> letter(input, item))) {
                load.metrics().badEvent();
            }
        });
        if (records == 0) {
            context.monitor().warn("%s holds no events".formatted(input.name()));
        }
        intake.commit();
    }

    private long forEach(Context context, TableLoad load, TextInput input, Consumer<Item> action)
            throws IOException
    {
        long count = 0;
        try (Records records = format.open(input, load.knownNames())) {
            for (Item item = records.next(); item != null; item = records.next()) {
                if (context.stopped().getAsBoolean()) {
                    throw error(USER_CANCELED, "Stopped. No row of %s is committed", input.name());
                }
                action.accept(item);
                count++;
            }
        }
        return count;
    }

    static Intake.Letter letter(TextInput input, Item item)
    {
        return new Intake.Letter("%s, line %s".formatted(input.name(), item.line()), null, item.content().get());
    }
}
