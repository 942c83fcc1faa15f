package dev.tidemark.format;

import dev.tidemark.Api;
import io.trino.spi.ErrorCode;
import io.trino.spi.ErrorCodeSupplier;
import io.trino.spi.ErrorType;

import static io.trino.spi.ErrorType.EXTERNAL;
import static io.trino.spi.ErrorType.USER_ERROR;

/**
 * The causes of failure that Trino's standard codes do not name. What is unsupported uses {@code NOT_SUPPORTED}.
 */
@Api
public enum PaimonErrorCode
        implements ErrorCodeSupplier
{
    PAIMON_FILESYSTEM_ERROR(0, EXTERNAL),
    PAIMON_MISSING_FILE(1, EXTERNAL),
    PAIMON_BAD_METADATA(2, EXTERNAL),
    PAIMON_BAD_DATA(3, EXTERNAL),
    PAIMON_VERSION_NOT_FOUND(4, USER_ERROR),
    PAIMON_SNAPSHOT_EXPIRED(5, EXTERNAL),
    PAIMON_MERGE_FAILED(6, USER_ERROR),
    PAIMON_INVALID_DEFINITION(7, USER_ERROR),
    PAIMON_INVALID_RECORD(8, USER_ERROR),
    PAIMON_WRITE_FAILED(9, EXTERNAL),
    PAIMON_COMMIT_FAILED(10, EXTERNAL),
    PAIMON_COMMIT_UNKNOWN(11, EXTERNAL),
    PAIMON_FAILED_AFTER_COMMIT(12, EXTERNAL),
    PAIMON_CATALOG_ERROR(13, EXTERNAL);

    private static final int FIRST_CODE = 0x0530_0000;

    private final int code;
    private final ErrorType type;

    PaimonErrorCode(int code, ErrorType type)
    {
        this.code = FIRST_CODE + code;
        this.type = type;
    }

    @Override
    public ErrorCode toErrorCode()
    {
        return new ErrorCode(code, name(), type);
    }
}
