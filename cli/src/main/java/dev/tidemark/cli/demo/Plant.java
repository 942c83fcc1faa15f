package dev.tidemark.cli.demo;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;

import java.time.Clock;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * One day at a plant with three lines. Every half hour ERP, MES and quality each report their own columns of
 * {@code plant.order_state}. One line breaks down before 14:00, and makes its orders late.
 */
@Internal
public final class Plant
{
    public static final String SCHEMA = "plant";
    static final String BROKEN_LINE = "L2";
    static final String LATE_ORDER = "PO-1207";

    private static final int DAY_MINUTES = 24 * 60;
    private static final int STEP_MINUTES = 30;
    private static final int BREAKDOWN_MINUTES = 150;
    private static final List<String> PRODUCTS = List.of("gear", "shaft", "housing", "flange", "valve");
    private static final Map<Integer, String> SHIFT_ENDS = Map.of(6 * 60, "night", 14 * 60, "early", 22 * 60, "late");

    private final LocalDate day;
    private final ZoneId zone;
    private final Random random = new Random(14);
    private final List<Order> orders = new ArrayList<>();
    private final DemoTable orderState;
    private final DemoTable stock;

    public static void simulate(Catalog catalog, LocalDate day, ZoneId zone)
    {
        catalog.createDatabase(SCHEMA);
        Plant plant = new Plant(catalog, day, zone);
        for (int minute = 0; minute < DAY_MINUTES; minute += STEP_MINUTES) {
            plant.report(minute);
        }
    }

    private Plant(Catalog catalog, LocalDate day, ZoneId zone)
    {
        this.day = day;
        this.zone = zone;
        DataType number = DataType.of(TypeKind.BIGINT);
        List<Field> orderColumns = List.of(
                new Field(0, "order_id", DataType.STRING),
                new Field(1, "line", DataType.STRING),
                new Field(2, "product", DataType.STRING),
                new Field(3, "quantity", number),
                new Field(4, "due", DataType.of(TypeKind.TIMESTAMP, 0)),
                new Field(5, "erp_seq", number),
                new Field(6, "status", DataType.STRING),
                new Field(7, "produced", number),
                new Field(8, "mes_seq", number),
                new Field(9, "scrap", number),
                new Field(10, "qa_seq", number));
        Map<String, String> orderOptions = ImmutableMap.of(
                "merge-engine", "partial-update",
                "fields.erp_seq.sequence-group", "line,product,quantity,due",
                "fields.mes_seq.sequence-group", "status,produced",
                "fields.qa_seq.sequence-group", "scrap",
                "fields.scrap.aggregate-function", "sum");
        orderState = new DemoTable(catalog, new TableName(SCHEMA, "order_state"), orderColumns, orderOptions, clock(0));
        List<Field> stockColumns = List.of(new Field(0, "product", DataType.STRING), new Field(1, "on_hand", number));
        Map<String, String> stockOptions = ImmutableMap.of("merge-engine", "aggregation", "fields.on_hand.aggregate-function", "sum");
        stock = new DemoTable(catalog, new TableName(SCHEMA, "stock"), stockColumns, stockOptions, clock(0));
        for (int line = 1; line <= 3; line++) {
            schedule(line);
        }
    }

    private void schedule(int line)
    {
        int start = 0;
        for (int number = 1; number <= 11; number++) {
            String id = "PO-1%d%02d".formatted(line, number);
            String product = PRODUCTS.get(random.nextInt(PRODUCTS.size()));
            int due = number * Order.RUN_MINUTES + STEP_MINUTES;
            Order order = new Order(id, "L" + line, product, 40L * random.nextInt(3, 13), due, start, id.equals(LATE_ORDER) ? BREAKDOWN_MINUTES : 0);
            orders.add(order);
            start = order.end();
        }
    }

    private void report(int minute)
    {
        long sequence = minute;
        for (Order order : orders) {
            if (minute == order.release()) {
                long dueMicros = SECONDS.toMicros(day.atStartOfDay().plusMinutes(order.due()).toEpochSecond(ZoneOffset.UTC));
                orderState.add(Map.of(
                        "order_id", order.id(),
                        "line", order.line(),
                        "product", order.product(),
                        "quantity", order.quantity(),
                        "due", dueMicros,
                        "erp_seq", sequence));
            }
            int before = minute - STEP_MINUTES;
            long made = order.produced(minute) - order.produced(before);
            if (minute == order.release() || made > 0 || !order.status(minute).equals(order.status(before))) {
                orderState.add(Map.of("order_id", order.id(), "status", order.status(minute), "produced", order.produced(minute), "mes_seq", sequence));
            }
            if (made > 0) {
                long scrap = random.nextInt(4);
                orderState.add(Map.of("order_id", order.id(), "scrap", scrap, "qa_seq", sequence));
                stock.add(Map.of("product", order.product(), "on_hand", made - scrap));
            }
        }
        for (DemoTable table : List.of(orderState, stock)) {
            table.commit(clock(minute));
            if (SHIFT_ENDS.containsKey(minute)) {
                table.tag(day + "-" + SHIFT_ENDS.get(minute), clock(minute));
            }
        }
    }

    private Clock clock(int minute)
    {
        LocalDateTime time = day.atStartOfDay().plusMinutes(minute);
        // In an hour that a clock change skips, time must not run ahead of the commits that follow
        ZoneOffsetTransition change = zone.getRules().getTransition(time);
        return Clock.fixed(change != null && change.isGap() ? change.getInstant() : time.atZone(zone).toInstant(), zone);
    }
}
