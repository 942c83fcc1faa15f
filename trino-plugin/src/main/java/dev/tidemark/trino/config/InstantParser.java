package dev.tidemark.trino.config;

import dev.tidemark.Internal;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.time.zone.ZoneOffsetTransition;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;
import static java.time.temporal.ChronoField.HOUR_OF_DAY;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;

/**
 * Turns what a user typed into one instant, or refuses it. A local time that a clock change skips or repeats is refused.
 */
@Internal
public final class InstantParser
{
    private static final DateTimeFormatter FORMAT = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart()
            .appendPattern("['T'][ ]")
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[[ ]XXX][[ ]X]['['VV']'][ VV]")
            .optionalEnd()
            .parseDefaulting(HOUR_OF_DAY, 0)
            .toFormatter(ENGLISH)
            .withResolverStyle(ResolverStyle.STRICT);

    private InstantParser() {}

    /**
     * @param what names the text in an error
     * @param zone applies if the text has neither offset nor zone
     */
    public static Instant parse(String what, String text, ZoneId zone)
    {
        TemporalAccessor parsed;
        try {
            parsed = FORMAT.parse(text.strip());
        }
        catch (DateTimeParseException _) {
            throw error(INVALID_ARGUMENTS, "%s must be an ISO-8601 time such as 2026-03-01T14:00+01:00, but is '%s'", what, text);
        }
        ZoneId offset = parsed.query(TemporalQueries.offset());
        ZoneId named = requireNonNullElse(parsed.query(TemporalQueries.zone()), zone);
        return of(LocalDateTime.from(parsed), requireNonNullElse(offset, named));
    }

    public static Instant of(LocalDateTime time, ZoneId zone)
    {
        ZoneOffsetTransition change = zone.getRules().getTransition(time);
        if (change != null) {
            String effect = change.isGap() ? "skips" : "repeats";
            String exact = "%s%s or %s%s".formatted(time, change.getOffsetBefore(), time, change.getOffsetAfter());
            throw error(INVALID_ARGUMENTS, "The time %s is ambiguous in %s: a clock change %s it. Give an offset: %s", time, zone, effect, exact);
        }
        return time.atZone(zone).toInstant();
    }
}
