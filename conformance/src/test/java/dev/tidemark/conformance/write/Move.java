package dev.tidemark.conformance.write;

import java.util.List;
import java.util.stream.Stream;

/**
 * A kind of step in a {@link Game}.
 */
enum Move
{
    WRITE(Effect.ADDS),
    OVERTAKEN_WRITE(Effect.ADDS),
    MERGE(Effect.ADDS),
    OVERWRITE(Effect.ADDS),
    COMPACT(Effect.ADDS),
    RESCALE(Effect.ADDS),
    REPLACE(Effect.MAY_DELETE),
    ADD_COLUMN(Effect.ADDS),
    DROP_COLUMN(Effect.ADDS),
    RENAME_COLUMN(Effect.ADDS),
    RETYPE_COLUMN(Effect.ADDS),
    SET_OPTION(Effect.ADDS),
    TAG(Effect.ADDS),
    DELETE_TAG(Effect.MAY_DELETE),
    CREATE_BRANCH(Effect.ADDS),
    WRITE_TO_BRANCH(Effect.ADDS),
    FAST_FORWARD(Effect.MAY_DELETE),
    DROP_BRANCH(Effect.MAY_DELETE),
    ROLL_BACK_TO_SNAPSHOT(Effect.MAY_DELETE),
    ROLL_BACK_TO_TAG(Effect.MAY_DELETE),
    ROLL_BACK_AS_LATEST(Effect.ADDS),
    EXPIRE_SNAPSHOTS(Effect.MAY_DELETE),
    EXPIRE_CHANGELOG(Effect.MAY_DELETE),
    EXPIRE_TAGS(Effect.MAY_DELETE),
    REMOVE_ORPHANS(Effect.MAY_DELETE);

    private enum Effect
    {
        ADDS,
        MAY_DELETE,
    }

    record Turn(Move move, boolean byPaimon)
    {
        /**
         * Paimon's library has no MERGE, and no rule for a write that another overtakes. Only Paimon rolls back by a new commit.
         */
        static final List<Turn> ALL = Stream.of(Move.values())
                .flatMap(move -> Stream.of(new Turn(move, true), new Turn(move, false)))
                .filter(turn -> turn.byPaimon() ? turn.move() != MERGE && turn.move() != OVERTAKEN_WRITE : turn.move() != ROLL_BACK_AS_LATEST)
                .toList();
    }

    private final Effect effect;

    Move(Effect effect)
    {
        this.effect = effect;
    }

    boolean mayDelete()
    {
        return effect == Effect.MAY_DELETE;
    }
}
