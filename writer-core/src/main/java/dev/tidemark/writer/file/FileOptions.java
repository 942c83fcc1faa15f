package dev.tidemark.writer.file;

import com.google.common.base.Splitter;
import dev.tidemark.format.file.Compression;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.schema.OptionKey;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;

import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;

/**
 * The options that shape one new file.
 *
 * @param indexed whether it gets the file indexes that the table asks for
 */
record FileOptions(FileFormat format, Compression compression, String prefix, String suffix, long targetBytes, String statsMode, boolean thin, boolean indexed)
{
    static FileOptions ofData(TableSchema schema, int level)
    {
        Options options = schema.options();
        return of(schema, OptionKeys.DATA_FILE_PREFIX.get(options), format(options, level), compression(options, level), statsMode(options, level), true);
    }

    static FileOptions ofChangelog(TableSchema schema)
    {
        Options options = schema.options();
        return of(
                schema,
                OptionKeys.CHANGELOG_FILE_PREFIX.get(options),
                OptionKeys.CHANGELOG_FILE_FORMAT.get(options).orElseGet(() -> format(options, 0)),
                OptionKeys.CHANGELOG_FILE_COMPRESSION.get(options).orElseGet(() -> compression(options, 0)),
                OptionKeys.CHANGELOG_FILE_STATS_MODE.get(options).orElseGet(() -> statsMode(options, 0)),
                false);
    }

    static long targetBytes(TableSchema schema)
    {
        return OptionKeys.TARGET_FILE_SIZE.get(schema).orElse(schema.hasPrimaryKey() ? 128L << 20 : 256L << 20);
    }

    private static FileOptions of(TableSchema schema, String prefix, String formatName, String compressionName, String statsMode, boolean indexed)
    {
        FileFormat format = FileFormat.named(formatName.strip());
        OptionKey<Optional<String>> codec = switch (format) {
            case PARQUET -> OptionKeys.PARQUET_COMPRESSION;
            case ORC -> OptionKeys.ORC_COMPRESS;
            case AVRO -> OptionKeys.AVRO_CODEC;
        };
        Compression compression = new Compression(codec.get(schema).orElse(compressionName), OptionKeys.FILE_COMPRESSION_ZSTD_LEVEL.get(schema));
        String suffix = (OptionKeys.FILE_SUFFIX_INCLUDE_COMPRESSION.get(schema) ? "." + compression.name() : "") + "." + format.suffix();
        FileNames.checkName("file prefix", prefix + suffix);
        return new FileOptions(format, compression, prefix, suffix, targetBytes(schema), statsMode, OptionKeys.DATA_FILE_THIN_MODE.get(schema), indexed);
    }

    private static String format(Options options, int level)
    {
        return atLevel(options, level, OptionKeys.FILE_FORMAT_PER_LEVEL, OptionKeys.FILE_FORMAT);
    }

    private static String compression(Options options, int level)
    {
        return atLevel(options, level, OptionKeys.FILE_COMPRESSION_PER_LEVEL, OptionKeys.FILE_COMPRESSION);
    }

    private static String statsMode(Options options, int level)
    {
        return atLevel(options, level, OptionKeys.METADATA_STATS_MODE_PER_LEVEL, OptionKeys.METADATA_STATS_MODE);
    }

    private static String atLevel(Options options, int level, OptionKey<List<String>> perLevel, OptionKey<String> otherwise)
    {
        for (String item : perLevel.get(options)) {
            List<String> pair = Splitter.on(':').trimResults().limit(2).splitToList(item);
            if (pair.size() < 2) {
                throw error(PAIMON_INVALID_DEFINITION, "Option '%s' must be a list of level:value, but has '%s'", perLevel, item);
            }
            if (pair.getFirst().equals(String.valueOf(level))) {
                return pair.getLast();
            }
        }
        return otherwise.get(options);
    }
}
