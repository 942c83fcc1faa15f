package dev.tidemark.trino.procedure;

import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.procedure.Procedure.Argument;
import org.jspecify.annotations.Nullable;

import java.lang.invoke.MethodType;
import java.util.Collections;
import java.util.List;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_PROCEDURE_ARGUMENT;
import static java.lang.invoke.MethodHandles.lookup;
import static java.lang.invoke.MethodType.methodType;

/**
 * Declares the procedures of {@code CALL}, and checks their arguments.
 */
final class Calls
{
    private Calls() {}

    /**
     * @param method of the target. It takes the session, the access control, and each argument as text.
     */
    static Procedure procedure(String name, List<Argument> arguments, Object target, String method)
    {
        MethodType type = methodType(void.class, ConnectorSession.class, ConnectorAccessControl.class)
                .appendParameterTypes(Collections.nCopies(arguments.size(), String.class));
        try {
            return new Procedure("system", name, arguments, lookup().bind(target, method, type));
        }
        catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    static SchemaTableName tableName(@Nullable String schema, @Nullable String table)
    {
        return new SchemaTableName(required("schema_name", schema), required("table_name", table));
    }

    static String required(String name, @Nullable String value)
    {
        if (value == null || value.isEmpty()) {
            throw error(INVALID_PROCEDURE_ARGUMENT, "%s cannot be null or empty", name);
        }
        return value;
    }
}
