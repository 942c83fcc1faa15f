package dev.tidemark.format.row;

import dev.tidemark.Api;

/**
 * What a record does to its key. Files store the {@link #code()}.
 */
@Api
public enum RowKind
{
    INSERT(0, "+I"),
    UPDATE_BEFORE(1, "-U"),
    UPDATE_AFTER(2, "+U"),
    DELETE(3, "-D");

    private static final RowKind[] BY_CODE = values();

    private final byte code;
    private final String symbol;

    RowKind(int code, String symbol)
    {
        this.code = (byte) code;
        this.symbol = symbol;
    }

    public static RowKind fromCode(int code)
    {
        return BY_CODE[code];
    }

    public static boolean isRetraction(int code)
    {
        return (code & 1) != 0;
    }

    public byte code()
    {
        return code;
    }

    public String symbol()
    {
        return symbol;
    }
}
