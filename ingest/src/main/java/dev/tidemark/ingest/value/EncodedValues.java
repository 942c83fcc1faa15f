package dev.tidemark.ingest.value;

import dev.tidemark.Internal;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Limits;
import dev.tidemark.ingest.value.Conventions.EpochUnit;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Base64;

import static dev.tidemark.ingest.event.BadEventException.badEvent;
import static dev.tidemark.ingest.event.BadEventException.quote;
import static java.util.Locale.ENGLISH;

/**
 * The binary and numeric encodings of Avro, Kafka Connect and spreadsheets.
 */
@Internal
public final class EncodedValues
{
    static final LocalDateTime SPREADSHEET_EPOCH = LocalDateTime.of(1899, 12, 30, 0, 0);

    private EncodedValues() {}

    /**
     * @param value bytes, or their Base64
     */
    public static byte[] bytes(Object value)
    {
        if (value instanceof byte[] bytes) {
            return bytes;
        }
        try {
            if (value instanceof String text) {
                return Base64.getDecoder().decode(text);
            }
        }
        catch (IllegalArgumentException _) {
            // Reported below
        }
        throw badEvent("%s is not Base64", quote(value));
    }

    public static BigDecimal decimal(Object unscaled, long scale)
    {
        byte[] bytes = bytes(unscaled);
        if (bytes.length == 0 || bytes.length > Limits.MAX_NUMBER_LENGTH || scale < -Limits.MAX_NUMBER_LENGTH || scale > Limits.MAX_NUMBER_LENGTH) {
            throw badEvent("%s with scale %s is not an encoded decimal", quote(unscaled), scale);
        }
        return new BigDecimal(new BigInteger(bytes), (int) scale);
    }

    public static Duration duration(long count, EpochUnit unit)
    {
        return switch (unit) {
            case SPREADSHEET, DAYS -> Duration.ofDays(count);
            case SECONDS -> Duration.ofSeconds(count);
            case MILLIS -> Duration.ofMillis(count);
            case MICROS -> Duration.of(count, ChronoUnit.MICROS);
            case NANOS -> Duration.ofNanos(count);
        };
    }

    public static Instant instant(long count, EpochUnit unit)
    {
        return timestamp(count, unit).toInstant(ZoneOffset.UTC);
    }

    public static LocalDateTime timestamp(long count, EpochUnit unit)
    {
        try {
            return LocalDate.EPOCH.atStartOfDay().plus(duration(count, unit));
        }
        catch (DateTimeException | ArithmeticException e) {
            throw new BadEventException("%s %s since 1970 is out of range".formatted(count, unit.name().toLowerCase(ENGLISH)), e);
        }
    }

    /**
     * A spreadsheet keeps a time as a binary fraction of a day. Eight decimals, as many as it often exports, are good to a millisecond.
     */
    public static LocalDateTime spreadsheetTimestamp(BigDecimal days)
    {
        if (days.signum() < 0 || days.doubleValue() > 3e6) {
            throw badEvent("%s is not a spreadsheet's date", quote(days));
        }
        long step = days.scale() > 8 ? 1 : 1_000;
        return SPREADSHEET_EPOCH.plus(Duration.ofMillis(Math.round(days.doubleValue() * Duration.ofDays(1).toMillis() / step) * step));
    }
}
