package dev.tidemark.benchmarks;

import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;

import static java.util.Locale.ENGLISH;

/**
 * The columns of the order table, in order. After the first two, each of three sources owns a run that ends with its sequence column.
 */
enum Column
{
    ORDER_ID(DataTypes.BIGINT()),
    PLANT(DataTypes.STRING()),
    PRODUCT(DataTypes.STRING()),
    CUSTOMER_ID(DataTypes.BIGINT()),
    QUANTITY(DataTypes.INT()),
    ERP_SEQUENCE(DataTypes.BIGINT()),
    STATUS(DataTypes.STRING()),
    MACHINE_ID(DataTypes.INT()),
    PRODUCED(DataTypes.BIGINT()),
    TEMPERATURE(DataTypes.DOUBLE()),
    MES_SEQUENCE(DataTypes.BIGINT()),
    WAREHOUSE(DataTypes.STRING()),
    AMOUNT(DataTypes.DECIMAL(12, 2)),
    NOTE(DataTypes.STRING()),
    SHIPPED_AT(DataTypes.TIMESTAMP(3)),
    WMS_SEQUENCE(DataTypes.BIGINT());

    private final DataType type;

    Column(DataType type)
    {
        this.type = type;
    }

    DataType type()
    {
        return type;
    }

    String columnName()
    {
        return name().toLowerCase(ENGLISH);
    }
}
