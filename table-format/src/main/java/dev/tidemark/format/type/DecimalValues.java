package dev.tidemark.format.type;

import dev.tidemark.Internal;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Int128;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.math.RoundingMode;

import static io.trino.spi.type.Decimals.MAX_SHORT_PRECISION;

/**
 * Converts between numbers and the native values of a decimal type, which are unscaled: a {@code Long} up to precision 18, else an {@code Int128}.
 */
@Internal
public record DecimalValues(int precision, int scale)
{
    public static DecimalValues of(DataType.Atomic type)
    {
        return new DecimalValues(type.size(), type.scale());
    }

    public static DecimalValues of(DecimalType type)
    {
        return new DecimalValues(type.getPrecision(), type.getScale());
    }

    public BigDecimal decode(Object value)
    {
        return value instanceof Int128 wide ? new BigDecimal(wide.toBigInteger(), scale) : BigDecimal.valueOf((long) value, scale);
    }

    /**
     * Rounds half up, and gives null for a result that does not fit, as Paimon does. A caller that must lose nothing checks first.
     */
    public @Nullable Object encode(BigDecimal value)
    {
        BigDecimal scaled = value.setScale(scale, RoundingMode.HALF_UP);
        if (scaled.precision() > precision) {
            return null;
        }
        return precision <= MAX_SHORT_PRECISION ? (Object) scaled.unscaledValue().longValueExact() : Int128.valueOf(scaled.unscaledValue());
    }
}
