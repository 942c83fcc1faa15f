package dev.tidemark.writer.file;

import com.google.common.base.Splitter;
import dev.tidemark.format.file.Compression;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import io.trino.spi.TrinoException;

import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;

/**
 * The options that shape one new file.
 */
record FileOptions(FileFormat format, Compression compression, String prefix, String suffix, long targetBytes, String statsMode, boolean thin)
{
    static FileOptions ofData(TableSchema schema, int level)
    {
        Options options = schema.options();
        return of(
                schema,
                OptionKeys.DATA_FILE_PREFIX.get(options),
                perLevel(options, "file.format", level),
                perLevel(options, "file.compression", level),
                perLevel(options, "metadata.stats-mode", level));
    }

    static FileOptions ofChangelog(TableSchema schema)
    {
        Options options = schema.options();
        return of(
                schema,
                OptionKeys.CHANGELOG_FILE_PREFIX.get(options),
                OptionKeys.CHANGELOG_FILE_FORMAT.get(options).or(() -> perLevel(options, "file.format", 0)),
                OptionKeys.CHANGELOG_FILE_COMPRESSION.get(options).or(() -> perLevel(options, "file.compression", 0)),
                OptionKeys.CHANGELOG_FILE_STATS_MODE.get(options).or(() -> perLevel(options, "metadata.stats-mode", 0)));
    }

    static long targetBytes(TableSchema schema)
    {
        return OptionKeys.TARGET_FILE_SIZE.get(schema).orElse(schema.hasPrimaryKey() ? 128L << 20 : 256L << 20);
    }

    private static FileOptions of(TableSchema schema, String prefix, Optional<String> formatName, Optional<String> compressionName, Optional<String> statsMode)
    {
        Options options = schema.options();
        FileFormat format = FileFormat.named(formatName.orElse("parquet").strip());
        String formatKey = switch (format) {
            case PARQUET -> "parquet.compression";
            case ORC -> "orc.compress";
            case AVRO -> "avro.codec";
        };
        Compression compression = new Compression(
                options.get(formatKey).or(() -> compressionName).orElse("zstd"), OptionKeys.FILE_COMPRESSION_ZSTD_LEVEL.get(options));
        String suffix = (OptionKeys.FILE_SUFFIX_INCLUDE_COMPRESSION.get(options) ? "." + compression.name() : "") + "." + format.suffix();
        FileNames.checkName("file prefix", prefix + suffix);
        return new FileOptions(
                format, compression, prefix, suffix, targetBytes(schema), statsMode.orElse("truncate(16)"), OptionKeys.DATA_FILE_THIN_MODE.get(options));
    }

    private static Optional<String> perLevel(Options options, String key, int level)
    {
        for (String item : options.getList(key + ".per.level")) {
            List<String> pair = Splitter.on(':').trimResults().limit(2).splitToList(item);
            if (pair.size() < 2) {
                throw new TrinoException(PAIMON_INVALID_DEFINITION, "Option '%s.per.level' must be a list of level:value, but has '%s'".formatted(key, item));
            }
            if (pair.getFirst().equals(String.valueOf(level))) {
                return Optional.of(pair.getLast());
            }
        }
        return options.get(key);
    }
}
