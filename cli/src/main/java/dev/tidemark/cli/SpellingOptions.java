package dev.tidemark.cli;

import dev.tidemark.ingest.decode.Format;
import dev.tidemark.ingest.source.InputFormat;
import dev.tidemark.ingest.value.Conventions;
import dev.tidemark.ingest.value.Conventions.DateOrder;
import dev.tidemark.ingest.value.Conventions.DebeziumDecimals;
import dev.tidemark.ingest.value.Conventions.DecimalMark;
import dev.tidemark.ingest.value.Conventions.EpochUnit;
import picocli.CommandLine.Option;

import java.nio.charset.Charset;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Optional;

/**
 * The flags that settle how input is read, shared by {@code ingest} and {@code replay}.
 */
final class SpellingOptions
{
    @Option(names = "--format", paramLabel = "F", description = "One of ${COMPLETION-CANDIDATES}. Default: by each file's suffix, else json.")
    Optional<Format> format = Optional.empty();

    @Option(names = "--encoding", paramLabel = "NAME", description = "The encoding of files without a byte order mark, such as windows-1251 or GBK.")
    Optional<Charset> encoding = Optional.empty();

    @Option(names = "--date-order", paramLabel = "dmy|mdy", description = "How to read a date like 03/04/2026.")
    Optional<DateOrder> dateOrder = Optional.empty();

    @Option(names = "--decimal-mark", paramLabel = "point|comma", description = "How to read a number like 1,234.")
    Optional<DecimalMark> decimalMark = Optional.empty();

    @Option(names = "--epoch-unit", paramLabel = "UNIT", description = "What a number counts in a date or timestamp column: spreadsheet, days, seconds, "
            + "millis, micros or nanos.")
    Optional<EpochUnit> epochUnit = Optional.empty();

    @Option(names = "--debezium-decimals", paramLabel = "base64|text", description = "How decimals are spelled in Debezium events that have no schema.")
    Optional<DebeziumDecimals> debeziumDecimals = Optional.empty();

    @Option(names = "--time-zone", paramLabel = "ZONE", description = "The zone of times that name none. Default: UTC.")
    ZoneId zone = ZoneOffset.UTC;

    @Option(names = "--strict-fields", description = "Treat a field that the table lacks as an error, not a warning.")
    boolean strictFields;

    Conventions conventions()
    {
        return new Conventions(dateOrder, decimalMark, epochUnit, debeziumDecimals, zone);
    }

    InputFormat inputFormat()
    {
        return new InputFormat(format, encoding);
    }
}
