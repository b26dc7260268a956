<?php
// Queries as a site does through PDO, and prints the answers as JSON.

$answers = [];
foreach ([false, true] as $emulated) {
    $pdo = new PDO('pgsql:', null, null, [PDO::ATTR_EMULATE_PREPARES => $emulated]);
    $pdo->beginTransaction();
    $query = $pdo->prepare('SELECT id, note, price, id > 1 AS late FROM orders WHERE note = :note AND id >= :id LIMIT :most');
    $query->execute(['note' => "it's", 'id' => 1, 'most' => 5]);
    $rows = $query->fetchAll(PDO::FETCH_ASSOC);
    $type = $query->getColumnMeta(2)['native_type'];
    $query = null;
    $pdo->commit();
    try {
        $pdo->query('FROM nothing');
    } catch (PDOException $error) {
        $answers[] = [$rows, $type, $error->getCode()];
    }
}
echo json_encode($answers);
