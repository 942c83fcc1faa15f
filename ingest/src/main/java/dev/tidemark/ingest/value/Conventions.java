package dev.tidemark.ingest.value;

import dev.tidemark.Api;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Optional;

/**
 * What the user has said about how values are spelled. Whatever is empty is worked out from each value, if only one reading is possible.
 *
 * @param zone the zone of a time that names none
 */
@Api
public record Conventions(
        Optional<DateOrder> dateOrder,
        Optional<DecimalMark> decimalMark,
        Optional<EpochUnit> epochUnit,
        Optional<DebeziumDecimals> debeziumDecimals,
        ZoneId zone)
{
    public static final Conventions DEFAULT = new Conventions(Optional.empty(), Optional.empty(), Optional.empty(), Optional.empty(), ZoneOffset.UTC);

    public enum DateOrder
    {
        DMY,
        MDY,
    }

    public enum DecimalMark
    {
        POINT,
        COMMA,
    }

    /**
     * What a number counts in a column of dates or timestamps.
     */
    public enum EpochUnit
    {
        SPREADSHEET,
        DAYS,
        SECONDS,
        MILLIS,
        MICROS,
        NANOS,
    }

    public enum DebeziumDecimals
    {
        BASE64,
        TEXT,
    }
}
