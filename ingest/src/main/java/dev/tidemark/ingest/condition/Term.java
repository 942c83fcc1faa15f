package dev.tidemark.ingest.condition;

import io.trino.spi.Page;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.Optional;

import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * A part of a condition, ready to be worked out for a row.
 *
 * @param type as a query sees it; empty for the literal {@code NULL}
 */
record Term(Optional<Type> type, Value value)
{
    static final Term NULL = new Term(Optional.empty(), new Constant(null));

    interface Value
    {
        /**
         * A plain value, as {@link dev.tidemark.ingest.value.StoredValues} makes them. An unknown truth is null.
         */
        @Nullable
        Object of(Page page, int position);
    }

    record Constant(@Nullable Object plain)
            implements Value
    {
        @Override
        public @Nullable Object of(Page page, int position)
        {
            return plain;
        }
    }

    static Term constant(Type type, @Nullable Object plain)
    {
        return new Term(Optional.of(type), new Constant(plain));
    }

    static Term truth(Value value)
    {
        return new Term(Optional.of(BOOLEAN), value);
    }

    String typeName()
    {
        return type.map(Type::getDisplayName).orElse("NULL");
    }
}
