package dev.tidemark.ingest.value;

import com.google.common.base.CharMatcher;
import com.google.common.math.IntMath;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.value.Conventions.DateOrder;
import org.jspecify.annotations.Nullable;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static dev.tidemark.ingest.event.BadEventException.badEvent;
import static dev.tidemark.ingest.event.BadEventException.quote;
import static java.lang.Integer.parseInt;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;
import static java.util.regex.Pattern.CASE_INSENSITIVE;

/**
 * Reads dates and times in their usual spellings.
 */
final class DateText
{
    private static final int MAX_LENGTH = 100;
    private static final String CLOCK = "(?<hour>\\d{1,2}):(?<minute>\\d{2})(?::(?<second>\\d{2})(?:[.,](?<fraction>\\d{1,9})0*)?)? ?(?<half>[ap]\\.?m\\.?)?";
    private static final Pattern TIME = Pattern.compile(CLOCK, CASE_INSENSITIVE);
    private static final Pattern TIMESTAMP = Pattern.compile(
            "(?<date>.+?)(?:T|,? )" + CLOCK + " ?(?<zone>Z|UTC|GMT|[+-]\\d{2}(?::?\\d{2})?|[a-z]+/[a-z_/-]+)?", CASE_INSENSITIVE);
    private static final Pattern YEAR_FIRST = Pattern.compile("(\\d{4})(?:[-/.年](\\d{1,2})[-/.月](\\d{1,2})日?|(\\d{2})(\\d{2}))");
    private static final Pattern YEAR_LAST = Pattern.compile("(\\d{1,2})([-/.]) ?(\\d{1,2})\\2 ?(\\d{4}|\\d{2})");
    private static final Pattern DAY_AND_NAME = Pattern.compile(
            "(?<day>\\d{1,2})(?:st|nd|rd|th|\\.)?[ -](?<month>[a-z]{3,})\\.?,?[ -](?<year>\\d{4}|\\d{2})", CASE_INSENSITIVE);
    private static final Pattern NAME_AND_DAY = Pattern.compile("(?<month>[a-z]{3,})\\.? (?<day>\\d{1,2})(?:st|nd|rd|th)?,? (?<year>\\d{4})", CASE_INSENSITIVE);

    private final Optional<DateOrder> order;

    DateText(Optional<DateOrder> order)
    {
        this.order = order;
    }

    /**
     * A {@code LocalDateTime}, at midnight for a bare date, or a {@code ZonedDateTime} if the text has a zone.
     */
    Temporal timestamp(String original)
    {
        try {
            LocalDateTime canonical = canonical(original);
            if (canonical != null) {
                return canonical;
            }
            String text = tidy(original);
            Matcher matcher = TIMESTAMP.matcher(text);
            if (!matcher.matches()) {
                return date(text).atStartOfDay();
            }
            LocalDateTime local = date(matcher.group("date")).atTime(clock(matcher));
            String zone = matcher.group("zone");
            return zone == null ? local : inZone(local, ZoneId.of(zone.contains("/") ? zone : zone.toUpperCase(ENGLISH)));
        }
        catch (DateTimeException e) {
            throw new BadEventException("%s is not a date: %s".formatted(quote(original), e.getMessage()), e);
        }
    }

    static LocalTime time(String original)
    {
        try {
            Matcher matcher = TIME.matcher(tidy(original));
            if (!matcher.matches()) {
                throw new DateTimeException("write it like 14:30:00");
            }
            return clock(matcher);
        }
        catch (DateTimeException e) {
            throw new BadEventException("%s is not a time of day: %s".formatted(quote(original), e.getMessage()), e);
        }
    }

    static ZonedDateTime inZone(LocalDateTime local, ZoneId zone)
    {
        if (zone.getRules().getValidOffsets(local).size() != 1) {
            throw badEvent("%s falls in a change of clocks in %s. Write it with its offset", quote(local), zone);
        }
        return local.atZone(zone);
    }

    /**
     * The spelling of nearly every streamed event, {@code 2026-03-24 08:15:30.123}, read without a regular expression.
     */
    private static @Nullable LocalDateTime canonical(String text)
    {
        String shape = "0000-00-00 00:00:00.000000000";
        int length = text.length();
        if (length != 10 && (length < 19 || length == 20 || length > shape.length())) {
            return null;
        }
        for (int index = 0; index < length; index++) {
            char actual = text.charAt(index);
            char expected = shape.charAt(index);
            if (expected == '0' ? actual < '0' || actual > '9' : actual != expected && !(expected == ' ' && actual == 'T')) {
                return null;
            }
        }
        LocalDate date = LocalDate.of(parseInt(text, 0, 4, 10), parseInt(text, 5, 7, 10), parseInt(text, 8, 10, 10));
        if (length == 10) {
            return date.atStartOfDay();
        }
        return date.atTime(parseInt(text, 11, 13, 10), parseInt(text, 14, 16, 10), parseInt(text, 17, 19, 10), length == 19 ? 0 : nanos(text.substring(20)));
    }

    private static String tidy(String text)
    {
        if (text.length() > MAX_LENGTH) {
            throw new DateTimeException("it is too long");
        }
        return CharMatcher.whitespace().trimAndCollapseFrom(text, ' ');
    }

    private LocalDate date(String text)
    {
        Matcher matcher = YEAR_FIRST.matcher(text);
        if (matcher.matches()) {
            int month = matcher.group(2) == null ? 4 : 2;
            return LocalDate.of(parseInt(matcher.group(1)), parseInt(matcher.group(month)), parseInt(matcher.group(month + 1)));
        }
        if (matcher.usePattern(YEAR_LAST).matches()) {
            int first = parseInt(matcher.group(1));
            int second = parseInt(matcher.group(3));
            int year = year(matcher.group(4));
            // Nobody writes the month first with dots
            boolean dayFirst = order.map(DateOrder.DMY::equals).orElse(first > 12 || matcher.group(2).equals("."));
            boolean couldStartWithYear = matcher.group(4).length() == 2 && !matcher.group(2).equals(".");
            if (order.isEmpty() && (couldStartWithYear || (!dayFirst && second <= 12 && first != second))) {
                throw badEvent("%s could be more than one date. Say which with %s dmy or %s mdy", quote(text), Setting.DATE_ORDER, Setting.DATE_ORDER);
            }
            return dayFirst ? LocalDate.of(year, second, first) : LocalDate.of(year, first, second);
        }
        if (matcher.usePattern(DAY_AND_NAME).matches() || matcher.usePattern(NAME_AND_DAY).matches()) {
            for (Month month : Month.values()) {
                if (month.name().startsWith(matcher.group("month").toUpperCase(ENGLISH))) {
                    return LocalDate.of(year(matcher.group("year")), month, parseInt(matcher.group("day")));
                }
            }
        }
        if (text.matches("\\d{5}([.,]\\d+)?")) {
            throw new DateTimeException("if it is a spreadsheet's serial number, pass %s spreadsheet".formatted(Setting.EPOCH_UNIT));
        }
        throw new DateTimeException("write it like 2026-03-24 or 2026-03-24 14:30:00");
    }

    // Two digits are read as spreadsheets read them
    private static int year(String digits)
    {
        int year = parseInt(digits);
        return digits.length() > 2 ? year : year + (year < 30 ? 2000 : 1900);
    }

    private static LocalTime clock(Matcher matcher)
    {
        int hour = parseInt(matcher.group("hour"));
        String half = matcher.group("half");
        if (half != null) {
            if (hour < 1 || hour > 12) {
                throw new DateTimeException("an hour with AM or PM is from 1 to 12");
            }
            hour = hour % 12 + (Character.toLowerCase(half.charAt(0)) == 'p' ? 12 : 0);
        }
        int second = parseInt(requireNonNullElse(matcher.group("second"), "0"));
        return LocalTime.of(hour, parseInt(matcher.group("minute")), second, nanos(requireNonNullElse(matcher.group("fraction"), "0")));
    }

    private static int nanos(String fraction)
    {
        return parseInt(fraction) * IntMath.pow(10, 9 - fraction.length());
    }
}
