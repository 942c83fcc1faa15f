package dev.tidemark.ingest.event;

import dev.tidemark.Api;

/**
 * The habits of a source, which settle what a bare number or string means in a column of a given type.
 */
@Api
public enum Dialect
{
    PLAIN,
    /**
     * Every value is text, as in a CSV file.
     */
    CELLS,
    /**
     * Cells of a file that may use decimal commas, where {@code 1.234} could be a thousand and more.
     */
    CONTINENTAL_CELLS,
    /**
     * Cells of a workbook, whose numbers are binary and good to 15 digits. A number that is typed as text may be in any convention.
     */
    WORKBOOK,
    CANAL,
    DEBEZIUM,
    /**
     * Debezium on MySQL, which counts every time of day in microseconds.
     */
    DEBEZIUM_MYSQL;

    public boolean isDebezium()
    {
        return this == DEBEZIUM || this == DEBEZIUM_MYSQL;
    }

    public boolean isText()
    {
        return this == CELLS || this == CONTINENTAL_CELLS;
    }
}
