package dev.tidemark.catalogs.rest;

import io.trino.spi.ErrorCodeSupplier;
import io.trino.spi.TrinoException;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_CATALOG_ERROR;
import static io.trino.spi.StandardErrorCode.ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.StandardErrorCode.PERMISSION_DENIED;
import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_NOT_IMPLEMENTED;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;

/**
 * An answer of the server that is not a success.
 */
final class RestException
        extends TrinoException
{
    private final int status;
    private final String resourceType;

    RestException(int status, String resourceType, String message)
    {
        super(errorCode(status), message);
        this.status = status;
        this.resourceType = resourceType;
    }

    int status()
    {
        return status;
    }

    /**
     * What is missing or exists already, such as {@code TABLE}; empty if the server does not say.
     */
    String resourceType()
    {
        return resourceType;
    }

    private static ErrorCodeSupplier errorCode(int status)
    {
        return switch (status) {
            case HTTP_UNAUTHORIZED, HTTP_FORBIDDEN -> PERMISSION_DENIED;
            case HTTP_CONFLICT -> ALREADY_EXISTS;
            case HTTP_NOT_IMPLEMENTED -> NOT_SUPPORTED;
            default -> PAIMON_CATALOG_ERROR;
        };
    }
}
