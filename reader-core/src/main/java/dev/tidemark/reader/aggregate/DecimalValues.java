package dev.tidemark.reader.aggregate;

import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Int128;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.math.RoundingMode;

record DecimalValues(DecimalType type)
{
    BigDecimal decode(Object value)
    {
        if (value instanceof Int128 wide) {
            return new BigDecimal(wide.toBigInteger(), type.getScale());
        }
        return BigDecimal.valueOf((long) value, type.getScale());
    }

    /**
     * Rounds half up. A result that does not fit is null, as in Paimon.
     */
    @Nullable
    Object encode(BigDecimal value)
    {
        BigDecimal scaled = value.setScale(type.getScale(), RoundingMode.HALF_UP);
        if (scaled.precision() > type.getPrecision()) {
            return null;
        }
        if (type.isShort()) {
            return scaled.unscaledValue().longValueExact();
        }
        return Int128.valueOf(scaled.unscaledValue());
    }
}
