package dev.tidemark.cli.demo;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.cli.demo.Story.Move;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

import static dev.tidemark.cli.demo.Story.DAY;
import static dev.tidemark.cli.demo.Story.DAYS;
import static dev.tidemark.cli.demo.Story.HOUR;
import static java.lang.Math.floorMod;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Writes the {@link Story} of a week as a plant's systems would. ERP, MES and quality each report their own columns of
 * {@code plant.order_state}, in commits of their own. In the end only the history archive has the past.
 */
@Internal
public final class Plant
{
    public static final String SCHEMA = "plant";

    private static final int STEP_MINUTES = 20;
    private static final int SHIFT_MINUTES = 8 * HOUR;
    // Just before the last shift ahead of the week
    private static final int FIRST_RELEASE = (-2 * HOUR) - STEP_MINUTES;
    private static final int RELEASE_LEAD_MINUTES = 2 * SHIFT_MINUTES;
    private static final int INSPECTION_MINUTES = 2 * HOUR;
    private static final Map<Integer, String> SHIFT_ENDS = Map.of(6 * HOUR, "night", 14 * HOUR, "early", 22 * HOUR, "late");

    private final LocalDateTime weekStart;
    private final ZoneId zone;
    private final Random random = new Random(14);
    private final List<Order> unreleased = new ArrayList<>(Story.orders());
    private final List<Order> released = new ArrayList<>();
    private final Map<String, Progress> reported = new HashMap<>();
    private final DemoTable orderState;
    private final DemoTable stock;

    public static void simulate(Catalog catalog, LocalDate lastDay, ZoneId zone)
    {
        catalog.createDatabase(SCHEMA);
        Plant plant = new Plant(catalog, firstDay(lastDay), zone);
        for (int minute = FIRST_RELEASE; minute < DAYS * DAY; minute += STEP_MINUTES) {
            plant.step(minute);
        }
        plant.orderState.archiveAndExpire(plant.clock(DAYS * DAY));
        plant.stock.archiveAndExpire(plant.clock(DAYS * DAY));
    }

    static LocalDate firstDay(LocalDate lastDay)
    {
        return lastDay.minusDays(DAYS - 1);
    }

    private Plant(Catalog catalog, LocalDate firstDay, ZoneId zone)
    {
        this.weekStart = firstDay.atStartOfDay();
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
        orderState = new DemoTable(catalog, new TableName(SCHEMA, "order_state"), orderColumns, orderOptions, clock(FIRST_RELEASE));
        List<Field> stockColumns = List.of(new Field(0, "product", DataType.STRING), new Field(1, "on_hand", number));
        Map<String, String> stockOptions = ImmutableMap.of("merge-engine", "aggregation", "fields.on_hand.aggregate-function", "sum");
        stock = new DemoTable(catalog, new TableName(SCHEMA, "stock"), stockColumns, stockOptions, clock(FIRST_RELEASE));
    }

    private void step(int minute)
    {
        if (floorMod(minute - FIRST_RELEASE, SHIFT_MINUTES) == 0) {
            release(minute);
        }
        Move move = Story.MOVES.get(minute);
        if (move != null) {
            released.stream().filter(order -> order.id().equals(Story.LATE_ORDER)).forEach(order -> plan(order, move.due(), minute));
            orderState.commit(move.author(), clock(minute));
        }
        if (floorMod(minute, HOUR) == 0) {
            reportProgress(minute);
        }
        if (floorMod(minute, INSPECTION_MINUTES) == STEP_MINUTES) {
            inspect(minute);
        }
        String shift = SHIFT_ENDS.get(minute % DAY);
        if (shift != null) {
            stock.commit("erp", clock(minute));
            for (DemoTable table : List.of(orderState, stock)) {
                table.tag(weekStart.plusMinutes(minute).toLocalDate() + "-" + shift, clock(minute));
            }
        }
    }

    private void release(int minute)
    {
        List<Order> next = unreleased.stream().filter(order -> order.due() <= minute + RELEASE_LEAD_MINUTES).toList();
        unreleased.removeAll(next);
        released.addAll(next);
        next.forEach(order -> plan(order, order.due(), minute));
        orderState.commit("erp", clock(minute));
    }

    private void plan(Order order, int due, int minute)
    {
        orderState.add(Map.of(
                "order_id", order.id(),
                "line", order.line().name(),
                "product", order.product(),
                "quantity", order.quantity(),
                "due", SECONDS.toMicros(weekStart.plusMinutes(due).toEpochSecond(ZoneOffset.UTC)),
                "erp_seq", sequence(minute)));
    }

    private void reportProgress(int minute)
    {
        for (Order order : released) {
            Progress progress = new Progress(order.status(minute), order.produced(minute));
            if (!progress.equals(reported.put(order.id(), progress))) {
                orderState.add(Map.of("order_id", order.id(), "status", progress.status(), "produced", progress.produced(), "mes_seq", sequence(minute)));
            }
        }
        orderState.commit("mes", clock(minute));
    }

    /**
     * Quality looks at what MES has reported since the last inspection. The good pieces are booked into stock at the end of the shift.
     */
    private void inspect(int minute)
    {
        int lastReport = minute - STEP_MINUTES;
        for (Order order : released) {
            long made = order.produced(lastReport) - order.produced(lastReport - INSPECTION_MINUTES);
            if (made > 0) {
                long scrap = random.nextInt(6);
                orderState.add(Map.of("order_id", order.id(), "scrap", scrap, "qa_seq", sequence(minute)));
                stock.add(Map.of("product", order.product(), "on_hand", made - scrap));
            }
        }
        orderState.commit("quality", clock(minute));
    }

    private static long sequence(int minute)
    {
        return (long) minute - FIRST_RELEASE;
    }

    private Clock clock(int minute)
    {
        LocalDateTime time = weekStart.plusMinutes(minute);
        // In an hour that a clock change skips, time must not run ahead of the commits that follow
        ZoneOffsetTransition change = zone.getRules().getTransition(time);
        return Clock.fixed(change != null && change.isGap() ? change.getInstant() : time.atZone(zone).toInstant(), zone);
    }

    private record Progress(String status, long produced) {}
}
