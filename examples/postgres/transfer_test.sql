INSERT INTO accounts VALUES ('current', 1000), ('savings', 0);

DO $$
BEGIN
    CALL transfer('current', 'savings', 300);
    BEGIN
        CALL transfer('current', 'savings', 701);
        RAISE 'an overdraft was allowed';
    EXCEPTION WHEN check_violation THEN
        ASSERT (SELECT cents FROM accounts WHERE name = 'savings') = 300, 'a refused transfer moved money';
    END;
END $$;

SELECT name, cents FROM accounts ORDER BY name;
